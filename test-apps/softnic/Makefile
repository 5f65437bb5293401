# Needs Debian's gcc make libibverbs-dev librdmacm-dev.
OUT = ../target/softnic
CFLAGS = -O2 -g -Wall -Wno-missing-braces -fno-omit-frame-pointer $(if $(filter x86_64,$(shell uname -m)),-mprfchw)
REAL := $(realpath $(shell $(CC) -print-file-name=libibverbs.so.1))

all: $(OUT)/lib/libibverbs.so.1 $(OUT)/bin/softnic $(OUT)/bin/softnic-selftest

# The stand-in has the real library's name and symbol versions, and loads the real one under another name for the rest.
$(OUT)/lib/libibverbs.so.1: src/verbs.c src/cm.c src/fabric.h
	mkdir -p $(OUT)/lib $(OUT)/link
	readelf -V $(REAL) | awk '/Index:.*Name: IBVERBS/ { print $$NF " { local: fabric; start_thread; };" }' >$(OUT)/link/versions
	$(CC) -shared -xc /dev/null -Wl,-soname,libibverbs-real.so -o $(OUT)/link/libibverbs-real.so
	ln -sf $(REAL) $(OUT)/lib/libibverbs-real.so
	$(CC) $(CFLAGS) -shared -fPIC -o $@ src/verbs.c src/cm.c -Wl,-soname,libibverbs.so.1,--version-script=$(OUT)/link/versions \
	  -Wl,--no-as-needed,-rpath,'$$ORIGIN' $(OUT)/link/libibverbs-real.so

$(OUT)/bin/softnic: src/ctl.c src/fabric.h
	mkdir -p $(@D) && $(CC) $(CFLAGS) -o $@ $<

$(OUT)/bin/softnic-selftest: test/selftest.c
	mkdir -p $(@D) && $(CC) $(CFLAGS) -o $@ $< -lrdmacm -libverbs
