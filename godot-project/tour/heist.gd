extends "leg.gd"
## Plays the heist to its end. Online, the host and a client both play this leg, as one crew.

const Progress := preload("res://heist/progress.gd")
const Heist := preload("res://heist/heist.gd")
const Replay := preload("res://heist/replay.gd")
## From the security gate, behind the counter, to the inside of the shutter.
const CORRIDOR: Array[Vector2] = [Vector2(-2.9, -4), Vector2(-2.9, 4), Vector2(3.2, 4.2)]
## The way from the vault's door to the security gate.
const ANTECHAMBER: Array[Vector2] = [Vector2(-7.8, -7), Vector2(-7.8, -4.2), Vector2(-5, -4)]

var _heist: Heist
## The host goes second, and leaves the keycard, the doors and the driving to the client.
var _is_helper := false


func get_steps() -> Array[Callable]:
	return [
		_starts_the_heist,
		_climbs_to_the_roof,
		_crawls_through_the_vent,
		_finds_the_keycard,
		_is_caught_alone_and_goes_back,
		_sneaks_to_the_vault,
		_opens_the_vault,
		_takes_a_bag,
		_loads_the_van,
		_is_chased,
		_reaches_the_hideout,
		_watches_the_replay,
		_goes_back_to_the_playground,
	]


func _starts_the_heist() -> bool:
	_is_helper = main.session.mode == Main.Session.Mode.HOST
	if not _is_helper:
		await until(func() -> bool: return player != null)
		await tap(KEY_ESCAPE)
		await click("%Heist")
	if not await until(
		func() -> bool: return main.level is Heist and player and player.is_on_floor()
	):
		return false
	_heist = main.level
	station = _heist
	return await until(
		func() -> bool: return _heist.get_crew().size() == (2 if _is_online() else 1)
	)


func _climbs_to_the_roof() -> bool:
	if _is_helper:
		await until(func() -> bool: return _heist.get_crew().any(_is_on_the_roof))
	return await _go([Vector2(-9.5, 8), Vector2(-9.5, 3)]) and _is_on_the_roof(player)


func _crawls_through_the_vent() -> bool:
	await _go([Vector2(-10, -4.5), Vector2(-10 if _is_helper else -8, -4.6)])
	if _is_helper:
		await _reaches(Progress.Stage.KEYCARD)
	else:
		await _use(_bank("Vent/Grate/Use"), "Pry open", 2.2)
	send_key(KEY_C, true)
	await _go([Vector2(-8, -4), Vector2(-8, 3.3)])
	send_key(KEY_C, false)
	await until(func() -> bool: return place.y < 2.0)
	await _go([Vector2(-9.5, 4.5) if _is_helper else Vector2(-8, 1)])
	return await _reaches(Progress.Stage.KEYCARD)


func _finds_the_keycard() -> bool:
	for drawer: Node3D in [] if _is_helper else _bank("Drawers").get_children():
		var front := drawer.to_global(Vector3.BACK * 1.3)
		await _go([Vector2(front.x, front.z)])
		await _use(drawer.get_node("Tray/Use"), "Open", 1.2)
		if (_bank("Keycard") as Node3D).global_position.distance_to(drawer.global_position) < 1.2:
			await _use(_bank("Keycard"), "Take")
			break
	return await _reaches(Progress.Stage.VAULT)


func _is_caught_alone_and_goes_back() -> bool:
	if _is_online():
		return true
	await wait(0.2)
	var saved := place
	await _open_the_office()
	await _go([Vector2(-2.9, 2), Vector2(-2.9, 3.6), Vector2(3, 3.6), Vector2(3, 1)])
	var is_back := await until(func() -> bool: return place.distance_to(saved) < 0.5)
	return is_back and not (_bank("OfficeDoor/NsMechanism") as NsMechanism).is_open()


func _sneaks_to_the_vault() -> bool:
	await _go([Vector2(-7, 2) if _is_helper else Vector2(-5.3, 2)])
	await _wait_for_a_chance()
	if not _is_helper:
		await _open_the_office()
	await _go([Vector2(-2.9, 2), Vector2(-2.9, -2.6 if _is_helper else -4)])
	if not _is_helper:
		await _use(_bank("Gate/Use"), "Swipe the keycard", 0.8)
	await until(func() -> bool: return (_bank("Gate/NsMechanism") as NsMechanism).travel > 1.0)
	return await _go(
		[CORRIDOR[0], Vector2(-5.2, -4.2), Vector2(-9.6 if _is_helper else -10.9, -4.5)]
	)


func _opens_the_vault() -> bool:
	if not await _look_at(_bank("VaultWheel"), "Turn"):
		return false
	await hold(KEY_E, func() -> bool: return _heist.progress.stage == Progress.Stage.LOOT)
	var door := _bank("VaultDoor/NsMechanism") as NsMechanism
	return await until(func() -> bool: return door.travel > 1.5)


func _takes_a_bag() -> bool:
	if not _is_helper:
		await wait(1.0)
	return await _fetch("Bag4" if _is_helper else "Bag2")


func _loads_the_van() -> bool:
	if not await _deliver():
		return false
	if not _is_online():
		await _go([Vector2(6, 7), Vector2(8.5, 7)])
		await _wait_for_a_chance()
		await _go([Vector2(6, 7), Vector2(6, 4.2), CORRIDOR[1], CORRIDOR[0], ANTECHAMBER[2]])
		if not (await _fetch("Bag3") and await _deliver()):
			return false
	return await until(func() -> bool: return _heist.progress.haul == 100)


func _is_chased() -> bool:
	var seat: NsSeat = _heist.van.get_node("FrontSeat" if _is_helper else "DriverSeat")
	var side := 3.7 if _is_helper else 8.3
	await _go([Vector2(side, 8.5), Vector2(side, 13.5)])
	await _use(seat, "Ride" if _is_helper else "Drive", 0.5)
	if not _is_helper:
		await until(func() -> bool: return _heist.get_crew().all(_is_seated))
		await _drive_to_the_hideout()
	var police: Node3D = _heist.get_node("Level/Police")
	return await until(
		func() -> bool: return police.position.distance_to(_heist.van.position) < 25.0
	)


func _reaches_the_hideout() -> bool:
	for attempt in 4:
		if await _reaches(Progress.Stage.ESCAPED):
			return true
	return false


func _watches_the_replay() -> bool:
	var replay: Replay = _heist.get_node("Replay")
	if not await until(func() -> bool: return replay.playback.get_position() > 6.0):
		return false
	var shown: NsVehicle = replay.playback.root.get_node("Van")
	return replay.visible and shown.position.distance_to(_heist.van.position) > 50.0


func _goes_back_to_the_playground() -> bool:
	if not _is_helper:
		await wait(1.0)
		await tap(KEY_ESCAPE)
		await click("%Playground")
	if not await until(func() -> bool: return main.playground != null and player != null):
		return false
	return not _is_helper or await until(func() -> bool: return multiplayer.get_peers().is_empty())


func _fetch(bag: String) -> bool:
	var x := (_bank(bag) as Node3D).global_position.x
	await _go([ANTECHAMBER[1], ANTECHAMBER[0], Vector2(-7.8, -8.8), Vector2(x, -9.8)])
	await _use(_bank(bag), "Pick up", 0.6)
	return await until(func() -> bool: return player.carrier.carried == _bank(bag))


func _deliver() -> bool:
	if _is_helper:
		await wait(4.0)
	await _go([Vector2(-7.8, -8.8), ANTECHAMBER[0], ANTECHAMBER[1]])
	await _go([Vector2(-7 if _is_helper else -5.6, -3)])
	await _wait_for_a_chance()
	await _go(
		[ANTECHAMBER[2]] + CORRIDOR.slice(0, 2) + [Vector2(1.5, 4) if _is_helper else CORRIDOR[2]]
	)
	var shutter := _bank("Shutter/NsMechanism") as NsMechanism
	if not (shutter.is_open() or _is_helper):
		await _use(_bank("ShutterSwitch"), "Open", 0.3)
	await until(func() -> bool: return shutter.travel > 1.9)
	var x := 5.5 if _is_helper else 6.5
	await _go([Vector2(x, 4.4), Vector2(x, 8)])
	await _turn_to(Vector3(0.0, 0.7, 1.0))
	await wait(0.6)
	await tap(KEY_F, 1.2)
	return player.carrier.carried == null


## The addon's own computer driver takes the wheel, on the driver's machine.
func _drive_to_the_hideout() -> void:
	player.reads_input = false
	var driver := NsVehicleAI.new()
	driver.cornering_acceleration = 4.0
	_heist.van.add_child(driver)
	driver.drive_to(_heist.get_node("Level/Hideout"))
	await wait(1.0)


func _open_the_office() -> void:
	await _go([Vector2(-5.3, 2)])
	await _use(_bank("OfficeDoor/Use"), "Open", 0.8)


## Waits until the guard has passed the security gate, and has his back turned for a while. The
## helper follows the client into the hall instead.
func _wait_for_a_chance() -> void:
	var window := AABB(Vector3(-1, -1, -4), Vector3(3, 2, 1))
	var is_in_the_hall := func(burglar: Node3D) -> bool: return burglar.position.x > -3.5
	var is_time := func() -> bool:
		if _is_helper:
			return _heist.get_crew().any(is_in_the_hall)
		return window.has_point(_heist.guard.position)
	if not await until(is_time):
		await until(is_time)


## Walks through places, and corrects its heading on each tick.
func _go(places: Array) -> bool:
	for target: Vector2 in places:
		var has_arrived := func() -> bool:
			var way := Vector3(target.x - place.x, 0.0, target.y - place.z)
			if way.length() > 0.3:
				_turn_to(way)
			return way.length() <= 0.3
		send_key(KEY_W, true)
		var is_in_time := await until(has_arrived)
		send_key(KEY_W, false)
		if not is_in_time:
			return false
	return true


func _look_at(thing: Node3D, text: String) -> bool:
	# The camera swings round the player, so each turn moves it.
	for attempt in 8:
		await _turn_to(thing.global_position - player.camera.global_position)
	return await until(func() -> bool: return prompt() == text)


func _use(thing: Node3D, text: String, duration := 0.1) -> void:
	if await _look_at(thing, text):
		await tap(KEY_E, duration)


func _reaches(stage: int) -> bool:
	return await until(func() -> bool: return _heist.progress.stage >= stage)


func _bank(path: String) -> Node:
	return _heist.get_node("Level/Bank/" + path)


func _is_online() -> bool:
	return main.session.mode != Main.Session.Mode.OFFLINE


func _is_on_the_roof(burglar: Node3D) -> bool:
	return burglar.position.y > 4.9


func _is_seated(burglar: KCC) -> bool:
	return burglar.get_seat() != null
