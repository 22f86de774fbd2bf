@tool
extends RefCounted
## Writes files for the addon's scripts, in the same safe way as the library writes presets.


## Writes [param text] to [param path], and makes its folder if that is missing. An old file is
## replaced only when the new one is complete, so after an error it is still as it was.
static func write_text(path: String, text: String) -> Error:
	var error := DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	if error != OK:
		return error
	# The class is internal, so a script cannot name it directly.
	return ClassDB.class_call_static(&"NsFiles", &"write", path, text.to_utf8_buffer())
