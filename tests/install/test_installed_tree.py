"""`cmake --install`, with the tree then moved to a path that has a space in it."""

import os
import shlex

import pytest
from conftest import BUILD, SANITIZED
from installed import check_main_job, output

PROGRAM = '#include <kerjoule.h>\nint main(void) { kj_begin("part"); kj_end(); return 0; }\n'
PROJECT = """cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(kerjoule 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user kerjoule::kerjoule)
"""
plain_build = pytest.mark.skipif(SANITIZED, reason="links a plain program to the library")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "my tools")


def regions_of(machine, program):
    return [row["name"] for row in machine.measure(program)["regions"]]


def test_it_measures(machine, prefix):
    check_main_job(machine, prefix / "bin/kerjoule")


@plain_build
def test_a_program_builds_by_pkg_config(machine, prefix):
    (machine.folder / "user.c").write_text(PROGRAM)
    env = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", "kerjoule", env=env))
    output("cc", "user.c", *flags, f"-Wl,-rpath,{prefix}/lib", "-o", "user", cwd=machine.folder)
    assert regions_of(machine, "./user") == ["part"]


@plain_build
def test_a_program_builds_by_find_package(machine, prefix):
    (machine.folder / "user.c").write_text(PROGRAM)
    (machine.folder / "CMakeLists.txt").write_text(PROJECT)
    output("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=machine.folder)
    output("cmake", "--build", "out", cwd=machine.folder)
    assert regions_of(machine, "out/user") == ["part"]


def complete(prefix, *words):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _kerjoule "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    completions = prefix / "share/bash-completion/completions/kerjoule"
    return output(
        "bash", "-c", script, "bash", completions, prefix / "bin/kerjoule", *words
    ).split()


def test_bash_completes_commands_and_options(prefix):
    assert sorted(complete(prefix, "r")) == ["report", "run"]
    assert complete(prefix, "run", "--sk") == ["--skip"]
    assert complete(prefix, "report", "--format", "j") == ["json"]


def test_every_command_has_a_manual_page(prefix):
    for command in complete(prefix, ""):
        assert (prefix / f"share/man/man1/kerjoule-{command}.1").exists()
