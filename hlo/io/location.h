// Tells where a path leads, however it is spelled or linked, and whether or not
// a file is there yet.
//
//     Location::Of("./a.hlo", 0).file == Location::Of("link-to-a.hlo", 0).file

#ifndef HLOPIPE_HLO_IO_LOCATION_H_
#define HLOPIPE_HLO_IO_LOCATION_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

namespace hlopipe {

struct Location {
  struct FileId {
    friend bool operator==(const FileId&, const FileId&) = default;

    // The device and inode of the file or, if it is missing, of the nearest
    // folder above it that exists.
    dev_t device = 0;
    ino_t inode = 0;
    // The path from that folder to the missing file; empty if the file exists.
    std::string missing;
  };

  // The path "-" stands for the file descriptor `dash`.
  static Location Of(std::string_view path, int dash);

  // The path, with the symbolic links at its end followed.
  std::string target;
  // Set if the path names a descriptor of this process, as /dev/stdout does.
  std::optional<int> descriptor;
  FileId file;
  // The type and permissions, as `stat` gives them; 0 if there is no file.
  mode_t mode = 0;
};

// The part of `path` up to and with its last slash; empty for a bare name.
std::string_view FolderOf(std::string_view path);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_LOCATION_H_
