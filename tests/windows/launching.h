#pragma once

/* Launches the kernels hot and cold in turn, with rests between them. */
void launch(int rounds);
