#include "reference/repair/identify.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <string>

#include "reference/format/signature.h"
#include "reference/support/text.h"
#include "reference/zip/headers.h"

namespace ptspec {
namespace {

using std::string_view_literals::operator""sv;

struct KnownFormat {
  size_t offset;
  std::string_view magic;
  std::string_view what;
  std::string_view cure;
};

constexpr std::string_view kUnpack = "unpack it first";
constexpr std::string_view kCopyAsBinary = "copy the original again as binary";
constexpr std::array<KnownFormat, 24> kKnownFormats = {{
    {0, "version https://git-lfs", "a Git LFS pointer", "run `git lfs pull` to fetch the file"},
    {0, "/annex/objects/", "a git-annex pointer", "run `git annex get` to fetch the file"},
    {0, "HTTP/", "an HTTP response with its headers", "download the file again without them"},
    {0, "GGUF", "a GGUF model", "open it with llama.cpp or the gguf package"},
    {0, "\x93NUMPY", "a NumPy .npy array", "open it with numpy.load"},
    {0, "\x89HDF", "an HDF5 file, as Keras writes", "open it with h5py"},
    {4, "TFL3", "a TensorFlow Lite model", "open it with LiteRT"},
    {4, "PTMF", "a TorchScript mobile flatbuffer", "open it with torch.jit.load"},
    {4, "ET12", "an ExecuTorch program", "open it with ExecuTorch"},
    {0, "PYTORCH1", "a TorchScript archive of the 1.0 preview", "export the model again"},
    {2, "\x12\x07pytorch", "an ONNX model", "open it with onnx.load"},
    {0, "BZh", "a bzip2 file", "run bunzip2 on it first"},
    {0, "\xfd\x37zXZ", "an xz file", "run unxz on it first"},
    {0, "\x28\xb5\x2f\xfd", "a Zstandard (zstd) file", "run unzstd on it first"},
    {0, "\x04\x22\x4d\x18", "an LZ4 file", "run unlz4 on it first"},
    {0, "7z\xbc\xaf", "a 7-Zip archive", kUnpack},
    {0, "Rar!", "a RAR archive", kUnpack},
    {0, "PK\7\10", "one part of a split ZIP archive", "join the parts and unpack them first"},
    {0, "UEsDB", "a ZIP archive encoded in base64", "run `base64 -d` on it first"},
    {0, "\xff\xfeP\0K\0"sv, "a ZIP archive re-encoded as UTF-16 text, as PowerShell's > does",
     kCopyAsBinary},
    {0, "\x80\2\x8a\r\n", "a legacy checkpoint with its line ends converted", kCopyAsBinary},
    {0, "\xc2\x80\2\xc2\x8a", "a legacy checkpoint re-encoded as text", kCopyAsBinary},
    {0, "\xef\xbf\xbd\2\xef\xbf\xbd", "a legacy checkpoint re-encoded as text", kCopyAsBinary},
    {0, "\0\5\26\7"sv, "an AppleDouble file of macOS metadata",
     "use the file of the same name without ._"},
}};

Error other_format(std::string_view what, std::string_view cure) {
  return Error::invalid("file.kind", fmt::format("this is {}, not a torch.save file", what), {},
                        std::string(cure));
}

bool is_cut_signature(std::string_view head) {
  const std::string_view body = after_proto_and_frame(head);
  return head == "\x80" || zip::kLocalHeader.starts_with(head) || kLegacyMagic.starts_with(body) ||
         kLegacyMagicAsText.starts_with(body);
}

// A 64-bit length, then JSON. The length can look like any short magic number.
bool is_safetensors(std::string_view head) {
  return head.size() > 9 && head.substr(4, 5) == "\0\0\0\0{"sv;
}

bool is_plain_text(std::string_view head) {
  return std::none_of(head.begin(), head.end(), [](unsigned char c) {
    return c < 0x20 && c != '\n' && c != '\r' && c != '\t';
  });
}

Error explain_text(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));

  constexpr std::string_view kRefetch =
      "a server may have sent it in place of the file, so read it, then download the file again";
  if (lower.starts_with("<?xml") && lower.find("<html") == std::string::npos) {
    return other_format("an XML document", kRefetch);
  }
  if (text.starts_with('<')) return other_format("an HTML page", kRefetch);
  const bool json = text.starts_with('{') || text.starts_with('[');
  if (json && text.find("\"weight_map\"") != std::string_view::npos) {
    return other_format("the JSON index of a sharded model", "give one of the files that it lists");
  }
  if (text.starts_with("(dp") || text.starts_with("(lp") || text.starts_with("ccopy_reg\n")) {
    return other_format("a plain pickle", "open it with pickle.load if you trust it");
  }
  return other_format(fmt::format("{} that starts {}", json ? "JSON" : "text", repr(text, 48)),
                      kRefetch);
}

// Through stream(), so that a large compressed member is not inflated whole for its first bytes.
std::string member_head(const Record& member) {
  struct Enough {};
  std::string head;
  try {
    member.data->stream([&](std::string_view chunk) {
      head = chunk.substr(0, kHeadSize);
      throw Enough{};
    });
  } catch (const Enough&) {
    return head;
  }
  return head;
}

// A pickle that refers to storages, and does not hold them as one of pickle.dump would.
bool is_pickle_of_checkpoint(std::string_view head) {
  const auto has = [&](std::string_view text) { return head.find(text) != std::string_view::npos; };
  return has("_rebuild_") && has("storage") && has("Storage") && !has("_load_from_bytes");
}

// The part of a member's name below the top folder.
std::string_view below_top_folder(std::string_view name) {
  return name.substr(name.find_first_of("/\\") + 1);
}

}  // namespace

FileFormat identify(std::string_view head) {
  if (head.starts_with(zip::kLocalHeader) || head.starts_with(zip::kEnd)) return FileFormat::Zip;
  if (starts_like_legacy(head)) return FileFormat::Legacy;
  if (head.starts_with("\x1f\x8b") && !is_safetensors(head)) return FileFormat::Gzip;
  return is_tar(head) ? FileFormat::Tar : FileFormat::Other;
}

FileFormat identify_member(const Record& member) {
  const std::string head = member_head(member);
  const FileFormat format = identify(head);
  if (format != FileFormat::Zip || head.size() < zip::kLocalHeaderSize) return format;
  const std::string first_name = head.substr(zip::kLocalHeaderSize, zip::field(head, 26, 2));
  return first_name.ends_with(".npy") ? FileFormat::Other : format;
}

bool is_checkpoint_file(const Record& member) {
  const FileFormat format = identify_member(member);
  return format == FileFormat::Zip || format == FileFormat::Legacy;
}

Error two_checkpoints_error(const Record& one, const Record& other) {
  return Error::invalid(
      "file.kind",
      fmt::format("this is an archive that holds both {} and {}", repr(one.name), repr(other.name)),
      {}, "unpack it, and give one of them");
}

Error explain_other_file(std::string_view head) {
  if (head.empty()) {
    return Error::invalid("file.complete", "the file is empty", {},
                          "the download, copy or save that made it failed, so repeat that");
  }
  if (is_cut_signature(head)) return Error::truncated("it ends in its signature", head.size());
  if (is_safetensors(head)) {
    return other_format("a safetensors file", "open it with safetensors.torch.load_file");
  }
  for (const KnownFormat& known : kKnownFormats) {
    if (head.size() > known.offset && head.substr(known.offset).starts_with(known.magic)) {
      return other_format(known.what, known.cure);
    }
  }
  if (starts_like_pickle(head)) {
    if (after_proto_and_frame(head).starts_with(kLegacyMagic.substr(0, 2))) {
      return Error::damaged("legacy.header",
                            "this pickle starts like a legacy file, but its magic number is "
                            "wrong",
                            {.offset = 0});
    }
    if (is_pickle_of_checkpoint(head)) {
      return other_format("the data.pkl of an unzipped checkpoint",
                          "give the folder that it lies in to `ptspec rewrite`");
    }
    return other_format("a plain pickle", "open it with pickle.load if you trust it");
  }
  if (head.find_first_not_of('\0') == std::string_view::npos) {
    return other_format("a file that starts with only zeros",
                        "a download or a crash may have left it unwritten, so fetch it again");
  }
  if (is_plain_text(head)) return explain_text(head);
  return other_format(
      "of an unknown format that starts with the bytes " + to_hex(head.substr(0, 8)),
      "check where it came from");
}

Error explain_other_archive(const Members& members, std::string_view format) {
  if (members.empty())
    return other_format(fmt::format("an empty {} archive", format), "make it again");
  const auto is_array = [](const Record& member) { return member.name.ends_with(".npy"); };
  if (std::all_of(members.begin(), members.end(), is_array)) {
    return other_format("a NumPy .npz archive", "open it with numpy.load");
  }
  return other_format(
      fmt::format("a {} archive of other files, such as {}", format, repr(members.front().name)),
      "it holds no data.pkl and no checkpoint, so check where it came from");
}

void refuse_other_torch_archive(const Members& members, FileFormat format) {
  const auto has = [&](std::string_view name) {
    return std::any_of(members.begin(), members.end(),
                       [&](const Record& member) { return below_top_folder(member.name) == name; });
  };
  if (format == FileFormat::Tar && has("pickle") && (has("storages") || has("sys_info"))) {
    throw Error::invalid(
        "file.tar", "this is the ancient tar format of torch 0.1, which is out of scope", {},
        "read it with torch.load(weights_only=False) if you trust it, and save it again");
  }
  if (has("constants.pkl") || (has("model.json") && has("version"))) {
    throw Error::invalid("file.torchscript",
                         "this is a TorchScript archive from torch.jit.save, which is out of "
                         "scope",
                         {}, "open it with torch.jit.load, and torch.save its state_dict()");
  }
  if (has("archive_format") || has("serialized_exported_program.json")) {
    throw other_format("a PT2 archive from torch.export.save", "open it with torch.export.load");
  }
  if (has(".data/extern_modules")) {
    throw other_format("a torch.package archive", "open it with torch.package.PackageImporter");
  }
}

}  // namespace ptspec
