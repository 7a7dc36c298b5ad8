// Reads a machine file on top of a shipped one, as -machine A,B does.
#include "app/plan/predict/machine_file.hpp"
#include "kernels/core/error.hpp"
#include "tests/fuzz/entry.hpp"

namespace lockstep {

void feed(std::string_view bytes) {
    static const plan::MachineModel kNetwork = plan::loadMachine({"infiniband"});
    plan::MachineModel machine = kNetwork;
    plan::readMachineFile(bytes, "the file", machine);
    for (const auto& [key, link] : machine.links) {
        if (!(link.latency >= 0 && link.bandwidth > 0)) {
            throw Error(ExitCode::Fail, "a link with an impossible latency or bandwidth was accepted");
        }
    }
}

}  // namespace lockstep
