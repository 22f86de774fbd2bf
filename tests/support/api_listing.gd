extends RefCounted
## Builds the text of `docs/api.txt`, which lists everything that a script or a scene can depend on.

const HEADER := """# The public API, which a test checks. `cargo xtask api` rewrites this file.
# A variable's get_ and set_ methods are left out. The editor's help describes each member.
"""


static func path() -> String:
	return ProjectSettings.globalize_path("res://").path_join("../docs/api.txt").simplify_path()


static func text() -> String:
	var parts := [HEADER]
	for kind in Api.classes():
		parts.append(_class_text(kind, ClassDB.get_parent_class(kind), _native_members(kind)))
	for entry in Api.scripts():
		parts.append(_class_text(entry["class"], entry.base, _script_members(load(entry.path))))
	return "\n".join(parts)


## The lines of `listing` that `other` lacks, each prefixed with the name of its class.
static func missing(listing: String, other: String) -> Array:
	var known := _lines_with_class(other)
	return _lines_with_class(listing).filter(func(line): return line not in known)


static func _lines_with_class(listing: String) -> Array:
	var lines := []
	var kind := ""
	for line in listing.replace("\r", "").split("\n", false):
		if line.begins_with("class "):
			kind = line.get_slice(" ", 1)
		lines.append("%s: %s" % [kind, line.strip_edges()])
	return lines


static func _class_text(kind: String, base: String, members: Array) -> String:
	members.sort()
	return "\n\t".join(["class %s extends %s" % [kind, base]] + members) + "\n"


static func _native_members(kind: String) -> Array:
	var members := []
	var accessors := []
	for constant_name in ClassDB.class_get_integer_constant_list(kind, true):
		var value := ClassDB.class_get_integer_constant(kind, constant_name)
		members.append("const %s = %d" % [constant_name, value])
	for row in ClassDB.class_get_property_list(kind, true).filter(_is_variable):
		var default = null
		if row.usage & PROPERTY_USAGE_STORAGE:
			default = ClassDB.class_get_property_default_value(kind, row.name)
		var is_read_only := ClassDB.class_get_property_setter(kind, row.name).is_empty()
		members.append(_variable(row, default) + (" (read only)" if is_read_only else ""))
		if ClassDB.class_get_property_getter(kind, row.name) == "get_" + row.name:
			accessors += ["get_" + row.name, "set_" + row.name]
	for row in ClassDB.class_get_method_list(kind, true):
		if row.name not in accessors:
			members.append(_method(row))
	return members + ClassDB.class_get_signal_list(kind, true).map(_signal)


static func _script_members(script: GDScript) -> Array:
	var is_public := func(row): return not row.name.begins_with("_") and "@" not in row.name
	var members := script.get_script_signal_list().filter(is_public).map(_signal)
	for method in script.get_script_method_list().filter(is_public).map(_method):
		# A method that is overridden is listed twice.
		if method not in members:
			members.append(method)
	for row in script.get_script_property_list().filter(_is_variable).filter(is_public):
		members.append(_variable(row, null))
	var constants := script.get_script_constant_map()
	for constant_name in constants:
		if not constant_name.begins_with("_"):
			members.append("const %s = %s" % [constant_name, _literal(constants[constant_name])])
	return members


static func _is_variable(row: Dictionary) -> bool:
	return not (
		row.usage & (PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP | PROPERTY_USAGE_CATEGORY)
	)


static func _variable(row: Dictionary, default) -> String:
	var line := "var %s: %s" % [row.name, _type(row, "Variant")]
	if row.hint in [PROPERTY_HINT_ENUM, PROPERTY_HINT_FLAGS] and not row["class_name"]:
		line += " {%s}" % row.hint_string.replace(",", ", ")
	if default == null or default is Array:
		return line
	return line + " = " + _literal(default)


static func _method(row: Dictionary) -> String:
	var line := "func %s(%s) -> %s" % [row.name, _arguments(row), _type(row["return"], "void")]
	return line + (" (static)" if row.flags & METHOD_FLAG_STATIC else "")


static func _signal(row: Dictionary) -> String:
	return "signal %s(%s)" % [row.name, _arguments(row)]


static func _arguments(row: Dictionary) -> String:
	var texts: Array = row.args.map(func(it): return "%s: %s" % [it.name, _type(it, "Variant")])
	for back in range(1, row.default_args.size() + 1):
		texts[-back] += " = " + _literal(row.default_args[-back])
	return ", ".join(texts)


static func _type(row: Dictionary, name_for_nil: String) -> String:
	if row.type == TYPE_NIL:
		return "Variant" if row.usage & PROPERTY_USAGE_NIL_IS_VARIANT else name_for_nil
	if row.type == TYPE_ARRAY and row.hint_string and "," not in row.hint_string:
		return "Array[%s]" % row.hint_string.split(":")[-1]
	return row["class_name"] if row["class_name"] else type_string(row.type)


static func _literal(value) -> String:
	return String.num(value, 5) if value is float else var_to_str(value).replace("\n", " ")
