extends Node
## One part of the tour, and the hands that play it. A step returns whether it went right.

const Main := preload("res://demo/main.gd")
## No wait takes nearly this long, in seconds.
const PATIENCE := 25.0

var main: Main
## Where the player last travelled. Places are given in its space.
var station: Node3D
var player: NsPlayer:
	get:
		return main.get_player()
## Where the player is.
var place: Vector3:
	get:
		return station.to_local(player.global_position)


func get_steps() -> Array[Callable]:
	return []


## Travels by the menu. Offline, the other stations then stand still, which makes the tour quicker.
func visit(station_name: String) -> void:
	station = main.playground.get_node(station_name)
	station.process_mode = PROCESS_MODE_INHERIT
	await tap(KEY_ESCAPE)
	await click("%Stations/" + station_name)
	var arrival := (station.get_node("Arrival") as Node3D).position
	await until(func() -> bool: return place.distance_to(arrival) < 0.1 and player.is_on_floor())
	if main.session.mode == Main.Session.Mode.OFFLINE:
		for other in get_tree().get_nodes_in_group(&"stations"):
			if other != station:
				other.process_mode = PROCESS_MODE_DISABLED
	await wait(0.2)


## Presses one of the open menu's buttons.
func click(path: String) -> void:
	(main.menu.get_node(path) as Button).grab_focus()
	await tap(KEY_ENTER)


func walk_to(x: float, z: float) -> bool:
	var target := Vector3(x, place.y + 1.2, z)
	await _turn_to(station.to_global(target) - player.head.global_position)
	var way := (target - place).slide(Vector3.UP)
	return await _walk_until(func() -> bool: return (target - place).dot(way) < 0.3 * way.length())


## Walks towards a thing until the prompt offers `text`.
func approach(target: Vector3, text: String) -> bool:
	await _turn_to(station.to_global(target) - player.head.global_position)
	return await _walk_until(func() -> bool: return prompt().begins_with(text))


func get_into(vehicle: NsVehicle) -> bool:
	var title := (vehicle.get_node("DriverSeat") as NsDriverSeat).title
	await _turn_to(vehicle.global_position + Vector3.UP * 0.6 - player.head.global_position)
	var is_offered := func() -> bool:
		return prompt() == "Drive" and player.interaction.get_option().title == title
	if not await _walk_until(is_offered):
		return false
	await tap(KEY_E)
	return await until(func() -> bool: return player.get_seat() and vehicle.is_controlled_here())


func prompt() -> String:
	var option := player.interaction.get_option()
	return option.prompt_text if option else ""


## Holds a key until `is_done` returns true. Returns whether it did in time.
func hold(key: Key, is_done: Callable) -> bool:
	send_key(key, true)
	var is_in_time := await until(is_done)
	send_key(key, false)
	await wait(0.15)
	return is_in_time


func tap(key: Key, duration := 0.05) -> void:
	send_key(key, true)
	await wait(duration)
	send_key(key, false)
	await wait(0.05)


func send_key(key: Key, is_pressed: bool) -> void:
	var event := InputEventKey.new()
	event.keycode = key
	event.physical_keycode = key
	event.pressed = is_pressed
	Input.parse_input_event(event)
	Input.flush_buffered_events()


func until(is_done: Callable) -> bool:
	for tick in int(PATIENCE * Engine.physics_ticks_per_second):
		await get_tree().physics_frame
		if is_done.call():
			return true
	return false


func wait(seconds: float) -> void:
	await get_tree().create_timer(seconds, true, true).timeout


# On a busy machine the server can miss inputs, and then puts the player back.
func _walk_until(is_there: Callable) -> bool:
	var is_in_time := await hold(KEY_W, is_there)
	while is_in_time and not multiplayer.is_server():
		await wait(0.5)
		if is_there.call():
			break
		is_in_time = await hold(KEY_W, is_there)
	return is_in_time


func _turn_to(direction: Vector3) -> void:
	var wanted := Basis.looking_at(direction).get_euler()
	var turn := Vector2(wanted.x, wanted.y) - player.get_look_rotation()
	var event := InputEventMouseMotion.new()
	event.button_mask = MOUSE_BUTTON_MASK_RIGHT
	event.screen_relative = -Vector2(turn.y, turn.x) / player.mouse_sensitivity
	Input.parse_input_event(event)
	Input.flush_buffered_events()
	await wait(0.05)
