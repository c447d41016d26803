# CMake knows when the library is out of date, so it is asked every time.
$(RATION_LIBRARY_BUILD)/libration.a: ration-library
	@:

.PHONY: ration-library
ration-library:
	+$(CMAKE) --build $(RATION_LIBRARY_BUILD) --target ration_static

# Without a recipe, this cancels PHP's rule, which would download a parser whenever a checkout
# leaves the stub newer than the committed header.
%_arginfo.h: %.stub.php
