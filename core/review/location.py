"""Recognising folders in which a database is not safe.

Network file systems may lose the locks that keep writers apart, and a sync client copies the
database and its journal at different moments, then puts old copies back.
"""

import re
from pathlib import Path

from pelvica.core.errors import InputError

_NETWORK_SYSTEMS = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|afs|(web)?dav\w*|ceph|lustre|gpfs|beegfs|glusterfs|vboxsf|"
    r"fuse\.(sshfs|rclone|s3fs|gcsfuse|gvfsd-fuse|glusterfs|davfs|ceph\S*|onedriver)"
)
_SYNCED_NAMES = re.compile(
    r"(dropbox|onedrive)( ?[-(].*)?|google ?drive|my drive|shared drives|icloud ?drive|"
    r"mobile documents|cloudstorage|nextcloud|owncloud|box sync|seafile",
    re.IGNORECASE,
)
_SYNC_MARKS = (".dropbox.cache", ".stfolder", ".nextcloudsync.log", ".owncloudsync.log")


def require_local(folder: Path) -> None:
    folder = folder.resolve()
    if place := _network_place(folder) or _synced_place(folder):
        raise InputError(
            f"{folder}: is {place}, where a workspace can be damaged. Keep the workspace on this "
            "computer's own disk; the images may stay where they are."
        )


def _network_place(folder: Path) -> str:
    import psutil

    mounts = [m for m in psutil.disk_partitions(all=True) if folder.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    is_remote = mount and (
        _NETWORK_SYSTEMS.fullmatch(mount.fstype) or "remote" in mount.opts.split(",")
    )
    return "on a network drive" if is_remote or folder.drive.startswith("\\\\") else ""


def _synced_place(folder: Path) -> str:
    for each in (folder, *folder.parents):
        if _SYNCED_NAMES.fullmatch(each.name) or any((each / n).exists() for n in _SYNC_MARKS):
            return f"in a synced folder ({each.name})"
    return ""
