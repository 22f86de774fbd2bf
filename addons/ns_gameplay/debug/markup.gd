extends RefCounted
## Builds the BBCode of the debug overlay's panels.

const GOOD := Color(0.45, 0.9, 0.5)
const BAD := Color(1.0, 0.45, 0.4)
const ACCENT := Color(1.0, 0.8, 0.25)
const FAINT := Color(0.65, 0.7, 0.76)


static func tint(text: String, color: Color) -> String:
	return "[color=#%s]%s[/color]" % [color.to_html(false), text]


## Escapes text that comes from the game, so that its brackets are not read as BBCode.
static func plain(text: String) -> String:
	return text.replace("[", "[lb]")


static func heading(title: String, node: Node) -> String:
	return "%s  %s\n" % [tint(title, ACCENT), name_of(node)]


## A short name for a node or a resource. A resource without a name gets that of its script, or
## else that of its class.
static func name_of(object: Object) -> String:
	if not object:
		return "no node"
	if object is Node:
		return plain((object as Node).name)
	if object is Resource and (object as Resource).resource_name:
		return plain((object as Resource).resource_name)
	var script: Script = object.get_script()
	if script and script.get_global_name():
		return script.get_global_name()
	if script and script.resource_path:
		return plain(script.resource_path.get_file())
	var short := object.get_class().trim_prefix("KCC").trim_suffix("Processor")
	return short if short else object.get_class()


## A table in which the first cell of each row is that row's label.
static func table(rows: Array[Array]) -> String:
	var text := "[table=%d]" % rows[0].size()
	for row: Array in rows:
		text += "[cell]%s[/cell]" % tint(row[0], FAINT)
		for cell: String in row.slice(1):
			text += "[cell]%s[/cell]" % cell
	return text + "[/table]"
