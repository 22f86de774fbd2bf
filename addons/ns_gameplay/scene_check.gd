extends RefCounted
## Checks of where the addon's ready-made scenes have been put.

const FOLDER := "addons/ns_gameplay"


## Some classes need the nodes of their scene, yet the editor offers them bare. This logs one error
## that names the `scene` to use, and stops `node`.
static func refuse_bare(node: Node, kind: String, scene: String) -> void:
	var text := '%s "%s": the script alone does nothing: instantiate %s.'
	push_error(text % [kind, node.get_path(), FOLDER.path_join(scene)])
	node.process_mode = Node.PROCESS_MODE_DISABLED


## Takes `node` out of a sub-thread group, in which the engine forbids controls and cameras.
static func keep_on_main_thread(node: Node) -> void:
	var group := node
	while group and group.process_thread_group == Node.PROCESS_THREAD_GROUP_INHERIT:
		group = group.get_parent()
	if group and group.process_thread_group == Node.PROCESS_THREAD_GROUP_SUB_THREAD:
		node.process_thread_group = Node.PROCESS_THREAD_GROUP_MAIN_THREAD
		# The addon steps in the default group, and input must come before that.
		node.process_thread_group_order = -1
