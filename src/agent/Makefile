# Builds kerjoule-agent for Linux from a C compiler and inih alone:
#   make -C src/agent [CC=arm-linux-gnueabihf-gcc] [LDFLAGS=-static] [OUTPUT=/some/where]
CFLAGS ?= -O2
OUTPUT ?= ../../build/agent/kerjoule-agent

SOURCES = main.c ../cli/commands/agent.c ../cli/command.c ../cli/sensor_options.c ../report/text.c \
  $(addprefix ../record/,checksum.c decoder.c fields.c reader.c writer.c) \
  $(shell find ../os ../sensors -name '*.c' | grep -Ev '/(macos|windows|nonlinux)/')

$(OUTPUT): $(SOURCES) $(shell find .. -name '*.h')
	mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I.. $(CPPFLAGS) $(CFLAGS) $(SOURCES) \
	  $(LDFLAGS) -linih -lm -ldl -pthread -o $@
