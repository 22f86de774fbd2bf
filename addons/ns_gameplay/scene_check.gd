extends RefCounted
## Some of the addon's classes need the nodes of their scene, yet the editor offers them bare.

const FOLDER := "addons/ns_gameplay"


## Logs one error that names the `scene` to use, and stops `node`.
static func refuse_bare(node: Node, kind: String, scene: String) -> void:
	var text := '%s "%s": the script alone does nothing: instantiate %s.'
	push_error(text % [kind, node.get_path(), FOLDER.path_join(scene)])
	node.process_mode = Node.PROCESS_MODE_DISABLED
