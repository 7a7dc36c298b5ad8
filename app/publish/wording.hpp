// Phrases that the page, the terminal and the JSON share.
#pragma once

#include "app/publish/results.hpp"

namespace lockstep::publish {

/// Such as "1,066,628".
std::string withCommas(int number);
/// To three digits, without an exponent.
std::string threeDigits(double number);
/// Such as "a, b and c".
std::string listed(const std::vector<std::string>& items);

/// Such as "2024.5", or "2022 and later" if no release was named.
std::string releaseName(const std::string& release);
/// Such as "4 GPUs, 64 cores" or "1 GPU shared by 2 runs, 16 cores".
std::string hardwareOf(const tune::Layout& layout);
/// Such as "1.84 times as fast as staged, with 4 ranks".
std::string describe(const Gain& gain);

}  // namespace lockstep::publish
