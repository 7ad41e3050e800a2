#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Makes what adapters say about like failures read alike.
namespace ptspec::runner {

// The line that tells the cause, less the folders, files and numbers that vary from run to run.
std::string gist(std::string_view message);

std::string without_folder(std::string message, const std::filesystem::path& folder);

}  // namespace ptspec::runner
