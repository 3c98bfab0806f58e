# The application, as the firmware and the virtual board both build it. Paths are from this folder.
set(APP_SOURCES app/frame.c app/records.c app/server.c app/worker.c)
