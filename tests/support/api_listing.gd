extends RefCounted
## Writes out all that a script or a scene can depend on: the text of `docs/api.txt`.

const HEADER := """# The public API, which a test checks. `cargo xtask api` rewrites this file.
# A variable's get_ and set_ methods are left out. The editor's help describes each member.
"""


static func path() -> String:
	return ProjectSettings.globalize_path("res://").path_join("../docs/api.txt").simplify_path()


static func text() -> String:
	var parts := [HEADER]
	for kind in Api.classes():
		parts.append(_block(kind, ClassDB.get_parent_class(kind), _native_members(kind)))
	for entry in Api.scripts():
		parts.append(_block(entry["class"], entry.base, _script_members(load(entry.path))))
	return "\n".join(parts)


## The lines of `listing` that `other` lacks, each after its class.
static func missing(listing: String, other: String) -> Array:
	var known := _qualified(other)
	return _qualified(listing).filter(func(line): return line not in known)


static func _qualified(listing: String) -> Array:
	var lines := []
	var kind := ""
	for line in listing.replace("\r", "").split("\n", false):
		if line.begins_with("class "):
			kind = line.get_slice(" ", 1)
		lines.append("%s: %s" % [kind, line.strip_edges()])
	return lines


static func _block(kind: String, base: String, members: Array) -> String:
	members.sort()
	return "\n\t".join(["class %s extends %s" % [kind, base]] + members) + "\n"


static func _native_members(kind: String) -> Array:
	var members := []
	var accessors := []
	for title in ClassDB.class_get_integer_constant_list(kind, true):
		members.append("const %s = %d" % [title, ClassDB.class_get_integer_constant(kind, title)])
	for row in ClassDB.class_get_property_list(kind, true).filter(_is_variable):
		var default = null
		if row.usage & PROPERTY_USAGE_STORAGE:
			default = ClassDB.class_get_property_default_value(kind, row.name)
		var is_read_only := ClassDB.class_get_property_setter(kind, row.name).is_empty()
		members.append(_variable(row, default) + (" (read only)" if is_read_only else ""))
		accessors += ["get_" + row.name, "set_" + row.name]
		if ClassDB.class_get_property_getter(kind, row.name) != "get_" + row.name:
			accessors.resize(accessors.size() - 2)
	for row in ClassDB.class_get_method_list(kind, true):
		if row.name not in accessors:
			members.append(_method(row))
	return members + ClassDB.class_get_signal_list(kind, true).map(_signal)


static func _script_members(script: GDScript) -> Array:
	var is_public := func(row): return not row.name.begins_with("_") and "@" not in row.name
	var members := script.get_script_signal_list().filter(is_public).map(_signal)
	members += script.get_script_method_list().filter(is_public).map(_method)
	for row in script.get_script_property_list().filter(_is_variable).filter(is_public):
		members.append(_variable(row, null))
	var constants := script.get_script_constant_map()
	for title in constants:
		if not title.begins_with("_"):
			members.append("const %s = %s" % [title, _literal(constants[title])])
	return members


static func _is_variable(row: Dictionary) -> bool:
	return not (
		row.usage & (PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP | PROPERTY_USAGE_CATEGORY)
	)


static func _variable(row: Dictionary, default) -> String:
	var line := "var %s: %s" % [row.name, _type(row, "Variant")]
	if row.hint in [PROPERTY_HINT_ENUM, PROPERTY_HINT_FLAGS] and not row["class_name"]:
		line += " {%s}" % row.hint_string.replace(",", ", ")
	return line if default == null or default is Array else line + " = " + _literal(default)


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


static func _type(row: Dictionary, nothing: String) -> String:
	if row.type == TYPE_NIL:
		return "Variant" if row.usage & PROPERTY_USAGE_NIL_IS_VARIANT else nothing
	if row.type == TYPE_ARRAY and row.hint_string and "," not in row.hint_string:
		return "Array[%s]" % row.hint_string.split(":")[-1]
	return row["class_name"] if row["class_name"] else type_string(row.type)


static func _literal(value) -> String:
	return String.num(value, 5) if value is float else var_to_str(value).replace("\n", " ")
