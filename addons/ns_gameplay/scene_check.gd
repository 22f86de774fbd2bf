extends RefCounted
## Reports a node that was created from its script alone.
##
## Some of the addon's classes need the child nodes of their scene. The editor's Create New Node
## dialog still offers those classes, and makes a node without the children.

const FOLDER := "addons/ns_gameplay"


## Logs an error that names the `scene` to use instead, and stops `node` from processing.
static func refuse_bare(node: Node, kind: String, scene: String) -> void:
	var text := '%s "%s": the script alone does nothing: instantiate %s.'
	push_error(text % [kind, node.get_path(), FOLDER.path_join(scene)])
	node.process_mode = Node.PROCESS_MODE_DISABLED
