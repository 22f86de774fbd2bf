@icon("../icons/carryable.svg")
class_name NsCarryable
extends NsInteractableActor
## Lets a character with an [NsCarrier] pick up its parent, a [RigidBody3D].
##
## It offers "Pick up" by itself, or "Drag" and "Help to lift" for a heavy body. If the body has no
## [NsNetworkBody], it adds one, so that the body is the same for all players and is saved.
## [codeblock]
## extends Area3D  # A van's cargo space. Connect its body_entered signal.
##
## func _on_body_entered(body: Node3D) -> void:
##     var loot := body.get_node_or_null("NsCarryable") as NsCarryable
##     if loot and loot.get_carriers().is_empty():
##         print("%s is on board" % body.name)
## [/codeblock]

const _DEFAULT_TEXT := "Pick up"


func _init() -> void:
	# A scene may have set its own text by now.
	if prompt_text == "Use":
		prompt_text = _DEFAULT_TEXT


func _ready() -> void:
	var body := get_parent()
	if body is not RigidBody3D or body is NsVehicle:
		push_error('NsCarryable "%s": its parent must be a plain RigidBody3D.' % get_path())
		enabled = false
	elif body.is_node_ready():
		_add_network_body.call_deferred()
	else:
		body.ready.connect(_add_network_body, CONNECT_ONE_SHOT)


func _get_interaction_option(user: Node, option: NsInteractionOption) -> bool:
	var carrier := NsCarrier.of(user)
	var body := get_parent() as RigidBody3D
	if not (carrier and body):
		return false
	var refusal := carrier.explain(body)
	if refusal:
		option.enabled = false
		option.disabled_text = refusal
	elif option.prompt_text == _DEFAULT_TEXT and get_carriers():
		option.prompt_text = "Help to lift"
	elif option.prompt_text == _DEFAULT_TEXT and body.mass > carrier.max_mass:
		option.prompt_text = "Drag"
	return true


func _execute_interaction(user: Node, _option: NsInteractionOption) -> bool:
	var carrier := NsCarrier.of(user)
	return carrier != null and carrier.pick_up(get_parent())


## The carriers that hold the body: none, one, or the two that lift it together.
func get_carriers() -> Array[NsCarrier]:
	return NsCarrier.get_carriers_of(get_parent())


func _add_network_body() -> void:
	var body := get_parent()
	var replicates := func(node: Node) -> bool: return node is NsNetworkBody or node is NsPredicted
	if body and not body.get_children().any(replicates):
		body.add_child(NsNetworkBody.new(), true)
