extends NsPlayer
## The ready-made third-person player, with pockets, a first-person view and quick travel.

const Mannequin := preload("res://addons/ns_gameplay/prefabs/mannequin.gd")
const PINS: Array[StringName] = [&"pin_1", &"pin_2", &"pin_3"]
## A guest's shirt takes one of this many hues, by the guest's id.
const GUEST_HUES := 100
const GUEST_SATURATION := 0.7
const GUEST_BRIGHTNESS := 0.85

## The server fills it, and the MultiplayerSynchronizer tells the clients.
var items: Array[String] = ["plank"]

@onready var _body: Mannequin = %Mannequin
@onready var _camera_arm: SpringArm3D = camera.get_parent()
@onready var _arm_length := _camera_arm.spring_length


func _ready() -> void:
	super()
	if controller_peer > 1:
		var hue := float(controller_peer % GUEST_HUES) / GUEST_HUES
		_body.color = Color.from_hsv(hue, GUEST_SATURATION, GUEST_BRIGHTNESS)


func _unhandled_input(event: InputEvent) -> void:
	super(event)
	if not (reads_input and is_local_player()) or get_seat():
		return
	if event.is_action_pressed(&"ns_switch_view"):
		_body.is_shadow_only = not _body.is_shadow_only
		_camera_arm.spring_length = 0.0 if _body.is_shadow_only else _arm_length
	for index in PINS.size():
		if event.is_action_pressed(PINS[index]):
			interaction.send_data(index + 1)


func is_alive() -> bool:
	return true


func has_item(item: String) -> bool:
	return item in items


func add_item(item: String) -> bool:
	items.append(item)
	return true


## Asks the server to put this player in front of a station.
@rpc("any_peer", "call_local", "reliable")
func travel_to(station_name: String) -> void:
	if not multiplayer.is_server() or multiplayer.get_remote_sender_id() != controller_peer:
		return
	for station in get_tree().get_nodes_in_group(&"stations"):
		if station.name == station_name:
			var arrival: Node3D = station.get_node("Arrival")
			teleport(arrival.global_position, -arrival.global_basis.z)
