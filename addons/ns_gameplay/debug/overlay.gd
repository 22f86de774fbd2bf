@icon("../icons/debug_overlay.svg")
class_name NsDebugOverlay
extends CanvasLayer
## Shows what a character, a vehicle, an interaction and the network are doing, in a running game.
##
## Put an instance of [code]overlay.tscn[/code] anywhere in the scene. Unless it is told whom to
## watch, it takes the character and the vehicle that are controlled on this machine and nearest to
## the camera. While it is hidden it does no work.
## [codeblock]
## extends Node3D
##
## const OVERLAY := preload("res://addons/ns_gameplay/debug/overlay.tscn")
##
## func _ready() -> void:
##     if OS.is_debug_build():
##         var overlay: NsDebugOverlay = OVERLAY.instantiate()
##         overlay.visible = false  # F3 shows it.
##         add_child(overlay)
## [/codeblock]

# gdlint: disable=load-constant-name
const _CharacterReport := preload("character_report.gd")
const _Graph := preload("graph.gd")
const _InteractionReport := preload("interaction_report.gd")
const _Marks := preload("marks.gd")
const _PredictionReport := preload("prediction_report.gd")
const _SceneCheck := preload("../scene_check.gd")
const _VehicleReport := preload("vehicle_report.gd")

# The time between searches of the scene, in seconds.
const _SEARCH_INTERVAL := 1.0
# The time between updates of the figures, in seconds. Text that changed faster could not be read.
const _TEXT_INTERVAL := 0.1

## Shows and hides the overlay. With [constant KEY_NONE], only [member CanvasLayer.visible] does.
@export var toggle_key: Key = KEY_F3
## The character to watch.
@export var character: KCC
## The vehicle to watch. If empty, the one that the character sits in comes first.
@export var vehicle: NsVehicle
## The component to watch. If empty, it is the character's, or else the nearest to the camera.
@export var component: NsInteractionComponent

# The nodes of each class that the last search of the scene found.
var _nodes_by_class: Dictionary[StringName, Array] = {}
var _time_to_search := 0.0
var _time_to_text_update := 0.0
# The network's count of corrections at the last update, or -1 if there was no such update.
var _last_correction_count := -1

@onready var _marks: _Marks = get_node_or_null("%Marks")


func _ready() -> void:
	if not _marks:
		_SceneCheck.refuse_bare(self, "NsDebugOverlay", "debug/overlay.tscn")


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	var is_new_press := key != null and key.pressed and not key.echo
	if is_new_press and toggle_key != KEY_NONE and key.keycode == toggle_key:
		visible = not visible


# The panels are updated in the physics tick. With physics on its own thread, an interaction's line
# of sight can be traced only there.
func _physics_process(delta: float) -> void:
	if not visible:
		_time_to_search = 0.0
		_time_to_text_update = 0.0
		_last_correction_count = -1
		return
	_time_to_search -= delta
	if _time_to_search <= 0.0:
		_time_to_search = _SEARCH_INTERVAL
		_search_scene()
	var kcc: KCC = character if _is_in_tree(character) else _nearest(&"KCC", null)
	var watched_vehicle: NsVehicle = vehicle if _is_in_tree(vehicle) else _vehicle_of(kcc)
	_marks.clear()
	if kcc and not kcc.get_seat():
		_CharacterReport.mark(kcc, _marks)
	if watched_vehicle:
		_VehicleReport.mark(watched_vehicle, _marks)
	if _is_client():
		_PredictionReport.mark(NsNetwork.of(self), _marks)
	_time_to_text_update -= delta
	if _time_to_text_update <= 0.0:
		_time_to_text_update += _TEXT_INTERVAL
		_update_panels(kcc, watched_vehicle)
		_plot_network()


func _update_panels(kcc: KCC, watched_vehicle: NsVehicle) -> void:
	var user: NsInteractionComponent = (
		component if _is_in_tree(component) else _nearest(&"NsInteractionComponent", kcc)
	)
	var actors := _nodes_in_tree(&"NsInteractableActor")
	_set_panel_text(%Character, _CharacterReport.text(kcc) if kcc else "")
	_set_panel_text(%Stages, _CharacterReport.stages(kcc) if kcc and not kcc.get_seat() else "")
	_set_panel_text(%Vehicle, _VehicleReport.text(watched_vehicle) if watched_vehicle else "")
	_set_panel_text(%Interaction, _InteractionReport.text(user, actors) if user else "")
	_set_panel_text(%Prediction, _PredictionReport.text(NsNetwork.of(self)) if _is_client() else "")


func _set_panel_text(label: RichTextLabel, text: String) -> void:
	label.visible = not text.is_empty()
	label.text = text


func _plot_network() -> void:
	var is_online := _is_online()
	(%Network as Control).visible = is_online
	if not is_online:
		_last_correction_count = -1
		return
	var network := NsNetwork.of(self)
	var corrections := network.get_correction_count()
	(%RoundTrip as _Graph).add(_longest_round_trip(network) * 1000.0)
	(%Sent as _Graph).add(network.get_sent_bytes_per_second() / 1000.0)
	(%Received as _Graph).add(network.get_received_bytes_per_second() / 1000.0)
	var new_corrections := (
		maxi(corrections - _last_correction_count, 0) if _last_correction_count >= 0 else 0
	)
	(%Corrections as _Graph).add(new_corrections)
	_last_correction_count = corrections
	var last := network.get_last_correction()
	var text := ""
	if not last.is_empty():
		text = "%d in all. Last: %s, moved %.3f m" % [corrections, last.field, last.distance]
	(%LastCorrection as Label).text = text


func _is_online() -> bool:
	var peer := multiplayer.multiplayer_peer
	if peer == null or peer is OfflineMultiplayerPeer:
		return false
	return peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED


func _is_client() -> bool:
	return _is_online() and not multiplayer.is_server()


# On a client, this is the round trip to the server. On the server, it is the slowest client's.
func _longest_round_trip(network: NsNetwork) -> float:
	var peers := PackedInt32Array([MultiplayerPeer.TARGET_PEER_SERVER])
	if multiplayer.is_server():
		peers = multiplayer.get_peers()
	var longest := 0.0
	for id: int in peers:
		longest = maxf(longest, network.get_round_trip(id))
	return longest


func _search_scene() -> void:
	for kind: StringName in [
		&"KCC", &"NsVehicle", &"NsInteractionComponent", &"NsInteractableActor"
	]:
		_nodes_by_class[kind] = get_viewport().find_children("*", kind, true, false)


# The nodes of a class from the last search that are still in the tree.
func _nodes_in_tree(kind: StringName) -> Array:
	return _nodes_by_class[kind].filter(_is_in_tree)


func _is_in_tree(node: Variant) -> bool:
	return is_instance_valid(node) and (node as Node).is_inside_tree()


# The vehicle that `kcc` sits in, or else the nearest one that is controlled here.
func _vehicle_of(kcc: KCC) -> NsVehicle:
	var node: Node = kcc.get_seat() if kcc else null
	while node and node is not NsVehicle:
		node = node.get_parent()
	return node if node else _nearest(&"NsVehicle", null)


# A node of the class `kind` that is under `pawn`. If there is none, it is the one nearest to the
# camera among those that a player controls on this machine.
func _nearest(kind: StringName, pawn: Node) -> Node3D:
	var camera := get_viewport().get_camera_3d()
	var eye := camera.global_position if camera else Vector3.ZERO
	var best: Node3D
	var best_distance := INF
	for node: Node3D in _nodes_in_tree(kind):
		if pawn and pawn.is_ancestor_of(node):
			return node
		# On a server, the characters that scripts drive also count as controlled here.
		var is_for_player: bool = node.get(&"controller_peer") != KCC.CONTROLLER_AI
		var distance := eye.distance_to(node.global_position)
		if camera and node.is_ancestor_of(camera):
			distance = 0.0
		if distance < best_distance and is_for_player and node.call(&"is_controlled_here"):
			best = node
			best_distance = distance
	return best
