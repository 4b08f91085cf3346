"""The model folder: immutable files, and one manifest that is replaced atomically.

    model/
      manifest.json    the format version; for each part, its files with sizes and checksums
      secret.key       keys the hashes of user ids, and signs them
      search/          one folder for each part
      events/search/   what a part retains for updates; a server does not need it

`store.reading.Snapshot` reads a folder, and `store.writing.draft` writes one part of it.
"""
