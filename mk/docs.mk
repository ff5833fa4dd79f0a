# make docs   writes docs/tools.md from the rows; a test fails when it is out of date

.PHONY: docs
docs: $(PROGRAM)
	{ sed '/^<!-- Generated/q' docs/tools.md && HOME= XDG_CONFIG_HOME= $(PROGRAM) tools --markdown; } >$(BUILD)/tools.md
	mv $(BUILD)/tools.md docs/tools.md
