// Mistakes on the command line, each with the words that its message must have.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <iterator>
#include <sstream>

#include "app/cli/options.hpp"
#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

/// Empty if the line is accepted.
std::string refusalOf(const std::string& line) {
    const std::array commands{Command{"mdrun"}, Command{.name = "compare", .operands = "[A B]"},
                              Command{.name = "tune", .flags = {{"budget", "MINUTES"}}}};
    std::istringstream words(line);
    try {
        requireThreadsToAddUp(
            readOptions(parseCommandLine({std::istream_iterator<std::string>(words), {}}, commands)));
        return "";
    } catch (const Error& error) {
        CHECK(error.code() == ExitCode::BadInput);
        return error.what();
    }
}

void checkComplaints(const Cases& cases) {
    for (const auto& [line, words] : cases) {
        CAPTURE(line);
        CHECK_THAT(refusalOf(line), Catch::Matchers::ContainsSubstring(words));
    }
}

TEST_CASE("A mistyped flag or command is answered with the nearest") {
    checkComplaints({{"-nstep 5", "did you mean -nsteps?"},
                     {"--steps=5", "did you mean -nsteps?"},
                     {"-defnnm a", "did you mean -deffnm?"},
                     {"-npem 1", "did you mean -npme?"},
                     {"-NSTEPS 5", "did you mean -nsteps?"},
                     {"-gpu-id 0", "did you mean -gpu_id?"},
                     {"-comm_halo peer", "did you mean -comm-halo?"},
                     {"-no-confout", "did you mean -noconfout?"},
                     {"-ntmp 2", "did you mean -ntomp or -ntmpi?"},
                     {"-pinofset 2", "did you mean -pinoffset?"},
                     {"tune -bugdet 2", "did you mean -budget?"},
                     {"-budget 2", "a flag of lockstep tune"},
                     {"mdrn -s a", "did you mean mdrun?"},
                     {"comapre a.trr b.trr", "did you mean compare?"},
                     {"version", "did you mean -version?"},
                     {"-bogus", "-bogus; lockstep -h"},
                     {"-z", "-z; lockstep -h"},
                     {"topol.tpr", "flag; see lockstep -h"}});
}

TEST_CASE("Flags that contradict each other are refused") {
    checkComplaints({{"-x a -x b", "'-x b' contradicts '-x a'"},
                     {"-nsteps 5 --nsteps=6", "-nsteps is given twice"},
                     {"-cpi -cpi old", "-cpi is given twice"},
                     {"-append -noappend", "'-noappend' contradicts '-append'"},
                     {"-confout no -confout", "-confout is given twice"},
                     {"-dlb yes -nodlb", "-dlb is given twice"},
                     {"-pin on -pin off", "-pin is given twice"},
                     {"tune -budget 1 -budget 2", "-budget is given twice"},

                     {"-nt 6 -ntmpi 2 -ntomp 2", "make 4 threads"},
                     {"-nt 2 -ntomp 4", "-nt 2 contradicts -ntomp 4"},
                     {"-nt 2 -ntmpi 4", "-nt 2 contradicts -ntmpi 4"},
                     {"-pin on topol.tpr", "one value at most"}});
}

TEST_CASE("Flags that agree are accepted") {
    for (const char* line :
         {"-nsteps 5 -v --nsteps=5 -v", "-noconfout -confout no", "-pin on -pin on", "-dlb no -nodlb",
          "-resethway -resetstep -1", "-noresethway -resetstep 5", "-v -noquiet", "-nt 4 -ntmpi 2 -ntomp 2",
          "-nt 8 -ntomp 2", "-nt 0 -ntmpi 4", "-nt 5 -ntmpi 2", "-c out -noconfout"}) {
        CAPTURE(line);
        CHECK(refusalOf(line).empty());
    }
}

TEST_CASE("Operands may stand anywhere between the flags of a command that takes them") {
    const std::array commands{Command{.name = "compare", .operands = "[A B]"}};
    const GivenFlags given = parseCommandLine({"compare", "a", "-v", "b", "-dd", "1", "2", "3", "c",
                                               "-noappend", "no", "-s=", "-nsteps", "-1"},
                                              commands)
                                 .given;
    CHECK(given.operands == std::vector<std::string>{"a", "b", "c"});
    CHECK(given.values ==
          decltype(given.values){
              {"v", "true"}, {"dd", "1 2 3"}, {"append", "true"}, {"s", ""}, {"nsteps", "-1"}});
}

TEST_CASE("A number out of range is refused with the flag's name") {
    for (const std::string line : {"-nsteps -3",
                                   "-nsteps 9223372036854775807",
                                   "-resetstep -2",
                                   "-npme -2",
                                   "-ntomp -1",
                                   "-nt 5000",
                                   "-ntmpi 4294967297",
                                   "-nstlist 10001",
                                   "-nstxout 4294967296",
                                   "-timeout 0",
                                   "-timeout inf",
                                   "-maxh inf",
                                   "-maxh 0,5",
                                   "-cpt 1e999",
                                   "-dd 0 1 1",
                                   "-replicate 1 1 0",
                                   "-gputasks 0,-1",
                                   "-atoms 101M -system water",
                                   "-atoms nan -system water",
                                   "-seed -1 -system water"}) {
        checkComplaints({{line, line.substr(0, line.find(' ')) + " takes"}});
    }
}

}  // namespace
}  // namespace lockstep
