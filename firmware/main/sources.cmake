# The application, as the firmware and the virtual board both build it. Paths are from this folder.
set(APP_SOURCES
    app/display.c
    app/frame.c
    app/journal.c
    app/live.c
    app/microphone.c
    app/outputs.c
    app/records.c
    app/server.c
    app/settings.c
    app/worker.c)
