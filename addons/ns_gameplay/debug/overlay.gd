@icon("../icons/debug_overlay.svg")
class_name NsDebugOverlay
extends CanvasLayer
## Shows what a character, a vehicle, an interaction and the network are doing, in a running game.
##
## Put an instance of [code]overlay.tscn[/code] anywhere in the scene. Unless it is told whom to
## watch, it takes the character and the vehicle that are controlled on this machine and nearest to
## the camera. While it is hidden it does no work.

# gdlint: disable=load-constant-name
const _CharacterReport := preload("character_report.gd")
const _Graph := preload("graph.gd")
const _InteractionReport := preload("interaction_report.gd")
const _Marks := preload("marks.gd")
const _SceneCheck := preload("../scene_check.gd")
const _VehicleReport := preload("vehicle_report.gd")

# The time between searches of the scene, in seconds.
const _SEARCH_INTERVAL := 1.0
# The time between updates of the figures, in seconds. Any faster, they cannot be read.
const _TEXT_INTERVAL := 0.1

## Shows and hides the overlay. With [constant KEY_NONE], only [member CanvasLayer.visible] does.
@export var toggle_key: Key = KEY_F3
## The character to watch.
@export var character: KCC
## The vehicle to watch. If empty, the one that the character sits in comes first.
@export var vehicle: NsVehicle
## The component to watch. If empty, it is the character's, or else the nearest to the camera.
@export var component: NsInteractionComponent

var _found: Dictionary[StringName, Array] = {}
var _until_search := 0.0
var _until_text := 0.0
var _corrections := -1

@onready var _marks: _Marks = get_node_or_null("%Marks")


func _ready() -> void:
	if not _marks:
		_SceneCheck.refuse_bare(self, "NsDebugOverlay", "debug/overlay.tscn")


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if (
		key
		and key.pressed
		and not key.echo
		and toggle_key != KEY_NONE
		and key.keycode == toggle_key
	):
		visible = not visible


# With physics on its own thread, sight can be traced only here.
func _physics_process(delta: float) -> void:
	if not visible:
		_until_search = 0.0
		_until_text = 0.0
		_corrections = -1
		return
	_until_search -= delta
	if _until_search <= 0.0:
		_until_search = _SEARCH_INTERVAL
		_search()
	var kcc: KCC = character if _is_placed(character) else _nearest(&"KCC", null)
	var car: NsVehicle = vehicle if _is_placed(vehicle) else _vehicle_of(kcc)
	_marks.clear()
	if kcc and not kcc.get_seat():
		_CharacterReport.mark(kcc, _marks)
	if car:
		_VehicleReport.mark(car, _marks)
	_until_text -= delta
	if _until_text <= 0.0:
		_until_text += _TEXT_INTERVAL
		_write(kcc, car)
		_plot_network()


func _write(kcc: KCC, car: NsVehicle) -> void:
	var user: NsInteractionComponent = (
		component if _is_placed(component) else _nearest(&"NsInteractionComponent", kcc)
	)
	var actors := _placed(&"NsInteractableActor")
	_show(%Character, _CharacterReport.text(kcc) if kcc else "")
	_show(%Stages, _CharacterReport.stages(kcc) if kcc and not kcc.get_seat() else "")
	_show(%Vehicle, _VehicleReport.text(car) if car else "")
	_show(%Interaction, _InteractionReport.text(user, actors) if user else "")


func _show(label: RichTextLabel, text: String) -> void:
	label.visible = not text.is_empty()
	label.text = text


func _plot_network() -> void:
	var peer := multiplayer.multiplayer_peer
	var is_online := (
		peer != null
		and peer is not OfflineMultiplayerPeer
		and peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED
	)
	(%Network as Control).visible = is_online
	if not is_online:
		_corrections = -1
		return
	var network := NsNetwork.of(self)
	var round_trip := 0.0
	for id: int in multiplayer.get_peers() if multiplayer.is_server() else PackedInt32Array([1]):
		round_trip = maxf(round_trip, network.get_round_trip(id))
	var corrections := network.get_correction_count()
	(%RoundTrip as _Graph).add(round_trip * 1000.0)
	(%Sent as _Graph).add(network.get_sent_bytes_per_second() / 1000.0)
	(%Received as _Graph).add(network.get_received_bytes_per_second() / 1000.0)
	(%Corrections as _Graph).add(maxi(corrections - _corrections, 0) if _corrections >= 0 else 0)
	_corrections = corrections
	var last := network.get_last_correction()
	var text := ""
	if not last.is_empty():
		text = "%d in all. Last: %s, moved %.3f m" % [corrections, last.field, last.distance]
	(%LastCorrection as Label).text = text


func _search() -> void:
	for kind: StringName in [
		&"KCC", &"NsVehicle", &"NsInteractionComponent", &"NsInteractableActor"
	]:
		_found[kind] = get_viewport().find_children("*", kind, true, false)


func _placed(kind: StringName) -> Array:
	return _found[kind].filter(_is_placed)


func _is_placed(node: Variant) -> bool:
	return is_instance_valid(node) and (node as Node).is_inside_tree()


func _vehicle_of(kcc: KCC) -> NsVehicle:
	var node: Node = kcc.get_seat() if kcc else null
	while node and node is not NsVehicle:
		node = node.get_parent()
	return node if node else _nearest(&"NsVehicle", null)


# Of those controlled here, one under `pawn`, or else the nearest to the camera.
func _nearest(kind: StringName, pawn: Node) -> Node3D:
	var camera := get_viewport().get_camera_3d()
	var eye := camera.global_position if camera else Vector3.ZERO
	var best: Node3D
	var least := INF
	for node: Node3D in _placed(kind):
		if pawn and pawn.is_ancestor_of(node):
			return node
		# On a server, scripts' characters are controlled here too.
		var is_players: bool = node.get(&"controller_peer") != KCC.CONTROLLER_AI
		var distance := (
			0.0 if camera and node.is_ancestor_of(camera) else eye.distance_to(node.global_position)
		)
		if distance < least and is_players and node.call(&"is_controlled_here"):
			best = node
			least = distance
	return best
