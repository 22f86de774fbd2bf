extends NsPlayer
## The ready-made third-person player, with pockets, a first-person view and quick travel.

const PINS: Array[StringName] = [&"pin_1", &"pin_2", &"pin_3"]
const GUEST_SATURATION := 0.7

## The server fills it, and the MultiplayerSynchronizer tells the clients.
var items: Array[String] = ["plank"]

@onready var _arm_length := _arm.spring_length


func _ready() -> void:
	super()
	if controller_peer > 1:
		_mannequin.color = Color.from_hsv(controller_peer % 100 / 100.0, GUEST_SATURATION, 0.85)


func _unhandled_input(event: InputEvent) -> void:
	super(event)
	if not (reads_input and is_local_player()) or get_seat():
		return
	if event.is_action_pressed(&"ns_switch_view"):
		_mannequin.is_shadow_only = not _mannequin.is_shadow_only
		_arm.spring_length = 0.0 if _mannequin.is_shadow_only else _arm_length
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
			for seat in interaction.get_seats():
				seat.release(self)
			var arrival: Node3D = station.get_node("Arrival")
			teleport(arrival.global_position, -arrival.global_basis.z)
