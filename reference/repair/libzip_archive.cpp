#include "reference/repair/libzip_archive.h"

#include <zip.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>

#include "reference/support/error.h"

namespace ptspec {

struct LibzipArchive::State {
  explicit State(BlobPtr blob) : file(std::move(blob)) { zip_error_init(&error); }
  ~State() {
    if (archive != nullptr) zip_discard(archive);
    zip_error_fini(&error);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // Exceptions cannot pass through C, so one waits in `failure` until libzip has returned.
  static zip_int64_t serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& state = *static_cast<State*>(self);
    try {
      return state.answer(command, data, length);
    } catch (...) {
      state.failure = std::current_exception();
      zip_error_set(&state.error, ZIP_ER_READ, 0);
      return -1;
    }
  }

  zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = file->size();
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_READ:
        length = std::min<uint64_t>(length, file->size() - position);
        file->read(position, {static_cast<char*>(data), static_cast<size_t>(length)});
        position += length;
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t to =
            zip_source_seek_compute_offset(position, file->size(), data, length, &error);
        if (to < 0) return -1;
        position = static_cast<uint64_t>(to);
        return 0;
      }
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(position);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&error, data, length);
      default:  // Opening, closing and freeing need no work.
        return 0;
    }
  }

  // Why libzip failed, unless the cause was ours: that is thrown.
  std::string reason(zip_error_t* cause) {
    if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
    if (zip_error_code_zip(cause) == ZIP_ER_MEMORY) throw std::bad_alloc();
    return zip_error_strerror(cause);
  }

  BlobPtr file;
  uint64_t position = 0;
  zip_error_t error{};
  std::exception_ptr failure;
  zip_t* archive = nullptr;
  std::recursive_mutex mutex;
};

class LibzipArchive::Entry final : public StreamedBlob {
 public:
  Entry(std::shared_ptr<State> state, uint64_t index, zip::SizeClaim claim,
        std::shared_ptr<Scratch> scratch)
      : StreamedBlob(std::move(scratch)),
        state_(std::move(state)),
        index_(index),
        claim_(std::move(claim)) {}

  uint64_t size() const override { return claim_.size; }

 private:
  void produce(const Consumer& consume) const override {
    const std::scoped_lock lock(state_->mutex);
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen_index(state_->archive, index_, 0), zip_fclose);
    if (!file) refuse(state_->reason(zip_get_error(state_->archive)));
    std::string chunk;
    for (uint64_t at = 0; at < size(); at += kChunk) {
      chunk.resize(std::min<uint64_t>(kChunk, size() - at));
      const zip_int64_t count = zip_fread(file.get(), chunk.data(), chunk.size());
      if (count < 0) refuse(state_->reason(zip_file_get_error(file.get())));
      if (std::cmp_less(count, chunk.size())) refuse("it is shorter than the directory says");
      consume(chunk);
    }
    // At the very end libzip fails on a CRC of 0, so its verdict is ignored and the caller checks.
    char extra = 0;
    if (zip_fread(file.get(), &extra, 1) > 0) refuse("it is longer than the directory says");
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    zip::refuse_compressed(claim_, reason);
  }

  std::shared_ptr<State> state_;
  uint64_t index_;
  zip::SizeClaim claim_;
};

LibzipArchive::LibzipArchive(BlobPtr file) : state_(std::make_shared<State>(std::move(file))) {
  zip_source_t* source = zip_source_function_create(State::serve, state_.get(), &state_->error);
  // ZIP_CHECKCONS would refuse every file that torch writes.
  if (source != nullptr) state_->archive = zip_open_from_source(source, ZIP_RDONLY, &state_->error);
  if (state_->archive != nullptr) return;
  zip_source_free(source);
  throw Error::damaged("zip.directory", "the central directory cannot be read (" +
                                            state_->reason(&state_->error) + ")");
}

BlobPtr LibzipArchive::entry(uint64_t index, zip::SizeClaim claim,
                             std::shared_ptr<Scratch> scratch) const {
  return std::make_shared<Entry>(state_, index, std::move(claim), std::move(scratch));
}

}  // namespace ptspec
