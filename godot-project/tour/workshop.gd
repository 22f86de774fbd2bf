extends "leg.gd"
## Every kind of interaction.


func get_steps() -> Array[Callable]:
	return [
		_collects_coins,
		_sits_down_and_gets_up,
		_rings_the_bell,
		_lights_the_lamp,
		_sees_the_caretaker_put_it_out,
		_revives_a_friend,
		_takes_a_lockpick,
		_crafts_and_repairs,
		_is_stopped_by_the_door,
		_opens_the_door,
		_picks_the_lock,
	]


func _collects_coins() -> bool:
	await visit("Workshop")
	await walk_to(2.5, -1.8)
	return await walk_to(8, -1.8) and player.get("items").count("coin") == 4


func _sits_down_and_gets_up() -> bool:
	await approach(Vector3(7.5, 0.6, -6.1), "Sit")
	await tap(KEY_E)
	var has_sat := player.get_seat() != null
	await tap(KEY_E, 0.5)
	return has_sat and not player.get_seat() and player.is_on_floor()


func _rings_the_bell() -> bool:
	await walk_to(5.1, -4.2)
	await approach(Vector3(5.1, 1.3, -6.2), "Ring")
	await tap(KEY_E, 0.3)
	var yoke: Node3D = station.get_node("Bell/Yoke")
	return yoke.rotation.x > 0.3 and not player.interaction.get_option().enabled


func _lights_the_lamp() -> bool:
	var lamp := station.get_node("Lamp")
	var caretaker: Node3D = station.get_node("Caretaker")
	await walk_to(3.6, -5.2)
	await approach(Vector3(2.8, 1.3, -6.1), "Change")
	await until(func() -> bool: return caretaker.position.x > 6.0)
	await tap(KEY_E)
	var is_lit: bool = lamp.get("is_on") and lamp.get("color_index") == 0
	await tap(KEY_E, 0.8)
	return is_lit and lamp.get("color_index") == 1


func _sees_the_caretaker_put_it_out() -> bool:
	await walk_to(0, -5.9)
	return await until(func() -> bool: return not station.get_node("Lamp").get("is_on"))


func _revives_a_friend() -> bool:
	await approach(Vector3(-5.8, 0.3, -2.4), "Revive")
	return await hold(KEY_E, func() -> bool: return not station.get_node("Friend").get("is_down"))


func _takes_a_lockpick() -> bool:
	await walk_to(-6.6, -4.2)
	await approach(Vector3(-6.6, 1.0, -6.2), "Take")
	await tap(KEY_E)
	return player.call("has_item", "lockpick") and not station.has_node("Pickup")


func _crafts_and_repairs() -> bool:
	var bench := station.get_node("Workbench")
	await walk_to(-3.4, -4.2)
	await approach(Vector3(-3.4, 0.8, -6.3), "Craft")
	if not await hold(KEY_E, func() -> bool: return bench.get("wear") == 1):
		return false
	await tap(KEY_Q)
	for press in 5:
		await tap(KEY_E)
	return bench.get("wear") == 0 and player.get("items").count("lockpick") == 2


func _is_stopped_by_the_door() -> bool:
	await walk_to(0, -4.5)
	await approach(Vector3(0, 1.2, -7), "Open")
	await tap(KEY_W, 1.0)
	return place.z > -7.0 and place.z < -6.5 and prompt() == "Open"


func _opens_the_door() -> bool:
	await tap(KEY_E, 0.6)
	return await walk_to(0.1, -8.5)


func _picks_the_lock() -> bool:
	await approach(Vector3(0, 0.4, -11.7), "Pick")
	for key: Key in [KEY_E, KEY_2, KEY_1, KEY_3]:
		await tap(key)
	await wait(0.5)
	return (station.get_node("Chest/Lid") as Node3D).rotation.x < -1.0
