/* `kerjoule agent` as a program of its own, for machines that lack the command's libraries. */
#include "cli/command.h"
#include "os/file.h"

int main(int argc, char **argv)
{
    kj_survive_write_errors();
    return kj_agent_command.run(argc, argv);
}
