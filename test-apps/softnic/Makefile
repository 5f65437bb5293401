# with-softnic runs this. "make format" formats the sources, and "make check-format" fails if that would change any.
OUT = ../target/softnic
SOURCES = $(wildcard src/*/*.[ch] test/*.[ch] bench/*.c)
HEADERS = $(filter %.h,$(SOURCES)) Makefile
CFLAGS = -std=gnu2x -D_GNU_SOURCE -Isrc -O2 -flto -g -Wall -Wextra -Werror -fno-omit-frame-pointer \
  $(if $(filter x86_64,$(shell uname -m)),-mprfchw)
REAL = $(realpath $(shell $(CC) -print-file-name=libibverbs.so.1))

.PHONY: all format check-format

all: $(OUT)/lib/libibverbs.so.1 $(OUT)/bin/softnic $(OUT)/bin/softnic-selftest $(OUT)/bin/softnic-floor

# The stand-in has the real library's name and symbol versions. For all that it does not define, it loads the real one
# under another name, which an empty library supplies at link time.
$(OUT)/lib/libibverbs.so.1: $(wildcard src/common/*.c src/verbs/*.c src/cm/*.c) $(HEADERS)
	mkdir -p $(@D) $(OUT)/link
	readelf -V $(REAL) | awk '/Index:.*Name: IBVERBS/ { print $$NF " {};" }' >$(OUT)/link/versions
	$(CC) -shared -xc /dev/null -Wl,-soname,libibverbs-real.so -o $(OUT)/link/libibverbs-real.so
	ln -sf $(REAL) $(@D)/libibverbs-real.so
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $(filter %.c,$^) -Wl,-soname,$(@F),--version-script=$(OUT)/link/versions \
	  -Wl,--no-as-needed,-rpath,'$$ORIGIN' $(OUT)/link/libibverbs-real.so

$(OUT)/bin/softnic: $(wildcard src/common/*.c src/command/*.c) $(HEADERS)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^)

$(OUT)/bin/softnic-selftest: $(wildcard test/*.c)
$(OUT)/bin/softnic-floor: bench/floor.c
$(OUT)/bin/softnic-selftest $(OUT)/bin/softnic-floor: $(HEADERS)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) -lrdmacm -libverbs

format:
	clang-format -i $(SOURCES)

check-format:
	clang-format --dry-run --Werror $(SOURCES)
