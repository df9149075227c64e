// Streams the bytes of a plain, gzip or bgzip file, and refuses one that ends early.
#pragma once

#include <cstddef>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace demefit::io {

// Tasks to run on other threads while the next piece is read.
struct SideWork {
  std::size_t count = 0;
  std::function<void(std::size_t)> task;
};

class Input {
 public:
  explicit Input(const std::string& path);

  // Appends the next piece, of a few megabytes at most, without any byte order mark.
  void read(std::string& buffer, const SideWork& side = {});

  [[nodiscard]] bool ended() const { return ended_; }
  // How much of the file on disk has been read.
  [[nodiscard]] double bytes_read() const { return bytes_read_; }

 private:
  void read_stream(std::string& buffer);
  void read_blocks(std::string& buffer, const SideWork& side);
  std::size_t load_block();

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;  // gzip other than bgzip
  std::string packed_;                                    // bgzip blocks waiting to be inflated
  std::size_t piece_size_ = std::size_t{1} << 14;
  double bytes_read_ = 0;
  bool blocked_ = false;
  bool closed_ = false;  // whether the last block was the empty one that ends a bgzip file
  bool started_ = false;
  bool ended_ = false;
};

// A whole text file of at most `limit` bytes, with every line ending turned into "\n".
std::string read_text(const std::string& path, double limit);

// The unsigned little-endian number in `bytes`.
inline std::size_t little_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) {
    value = value << 8U | static_cast<unsigned char>(bytes[i]);
  }
  return value;
}

}  // namespace demefit::io
