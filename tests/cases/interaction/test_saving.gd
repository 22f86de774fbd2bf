extends "rig.gd"
## Saved actors and levels.

## Format 1 of the level that `_level()` builds, after `_play()`. It must load for good.
const SAMPLE := (
	"AQEIRG9vci9Vc2UBAwVrbm9jawEBAAAA+f//9z8AAAAAAAAAAAAAAAAAAAAABGtp"
	+ "Y2sAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAARob2xkAQAAAAAAAAAAAAAAAA4A"
	+ "ANA/AAAAAAAAJEABBG9wZW4IAQAAAAEAAAABDlNoZWxmL0NvaW4vVXNlApuY2A=="
)
const DOOR := """extends StaticBody3D
var was_restoring := false
var open := false:
	set(value):
		open = value
		was_restoring = $Use.is_restoring()
"""


func test_a_level_is_saved_and_loaded_in_one_call():
	var level := _level()
	await _play(level)
	var saved := NsInteractableActor.save_level(level)
	for generation in 2:
		level.free()
		level = _level()
		check(NsInteractableActor.load_level(level, saved))
		saved = NsInteractableActor.save_level(level)
		await _check_played(level)


func test_the_first_format_still_loads():
	var level := _level()
	check(NsInteractableActor.load_level(level, Marshalls.base64_to_raw(SAMPLE)))
	await _check_played(level)


func test_a_fresh_level_has_its_pickups_again():
	var level := _level()
	await _play(level)
	level.free()
	level = _level()
	NsInteractableActor.load_level(level, NsInteractableActor.save_level(level))
	await settle()
	check(level.has_node("Shelf/Coin"))


func test_loading_cannot_bring_a_pickup_back_and_says_so():
	var level := _level()
	var before := NsInteractableActor.save_level(level)
	await _play(level)
	expect_error('1 saved actor(s), such as "Shelf/Coin/Use"')
	NsInteractableActor.load_level(level, before)
	check(not level.get_node("Door").open)


func test_however_a_thing_is_removed_it_stays_removed():
	var ways := {
		host_freed = func(coin): coin.get_node("Body").free(),
		root_freed = func(coin): coin.free(),
		root_queued = func(coin): coin.queue_free(),
		kept_outside = func(coin): coin.get_parent().remove_child(coin),
		actor_freed = func(coin): coin.get_node("Body/Use").free(),
		host_then_root = func(coin): [coin.get_node("Body"), coin].map(func(it): it.free()),
	}
	for way in ways:
		var level := _level_of_coins(1)
		var coin := level.get_child(0)
		ways[way].call(coin)
		var saved := NsInteractableActor.save_level(level)
		await ticks(1)
		var remains := level.find_children("*", "", true, false).size()
		var fresh := _level_of_coins(1)
		NsInteractableActor.load_level(fresh, saved)
		await ticks(1)
		check_eq(fresh.find_children("*", "", true, false).size(), remains, way)
		if is_instance_valid(coin):
			coin.free()


func test_things_that_the_engine_named_are_matched_by_the_order_of_their_spawning():
	var level := _level_of_coins(5)
	level.get_child(4).get_node("Body/Use").enabled = false
	for index in [3, 1]:
		level.get_child(index).free()
	for generation in 2:
		var saved := NsInteractableActor.save_level(level)
		NsInteractableActor.load_level(level, saved)
		level.free()
		level = _level_of_coins(5)
		NsInteractableActor.load_level(level, saved)
		await ticks(1)
		var coins := level.get_children()
		check_eq(coins.map(func(coin): return coin.position.x), [0.0, 2.0, 4.0])
		check_eq(
			coins.map(func(coin): return coin.get_node("Body/Use").enabled), [true, true, false]
		)


func test_what_has_only_moved_and_a_pawn_are_not_removed():
	var level := _level_of_coins(2)
	level.get_child(1).add_child(NsInteractionComponent.new())
	level.get_child(1).free()
	level.get_child(0).reparent(self)
	var fresh := _level_of_coins(2)
	expect_error('2 actor(s) of the level, such as "Coin/Body/Use", are not in the saved state')
	NsInteractableActor.load_level(fresh, NsInteractableActor.save_level(level))
	await ticks(1)
	check_eq(fresh.get_child_count(), 2)


func test_what_has_moved_and_then_been_freed_is_removed_with_no_warning():
	var levels := [_level_of_coins(1), _level_of_coins(1), _level_of_coins(1)]
	for level in levels:
		var bag := Node3D.new()
		bag.name = "Bag"
		level.add_child(bag)
	for level in [levels[0], levels[2]]:
		level.get_node("Coin").reparent(level.get_node("Bag"))
	levels[0].get_node("Bag/Coin").free()
	var saved := NsInteractableActor.save_level(levels[0])
	for level in levels:
		check(NsInteractableActor.load_level(level, saved))
		await ticks(1)
		check_eq(level.find_child("Coin", true, false), null)


func test_a_load_warns_of_all_that_it_cannot_match():
	var level := _level_of_coins(2)
	level.get_child(1).free()
	action(level.get_node("Coin/Body/Use"), "Toss")
	expect_error('1 removed node(s), such as "@Node3D#1", are not in the level')
	expect_error('such as "Coin/Body/Use:toss", no longer exist')
	check(NsInteractableActor.load_level(_level_of_coins(1), NsInteractableActor.save_level(level)))


func test_a_state_loads_before_the_level_is_in_the_tree():
	var level := _level()
	await _play(level)
	var saved := NsInteractableActor.save_level(level)
	var copy := level.duplicate()
	level.free()
	check(NsInteractableActor.load_level(copy, saved))
	await _check_played(add(copy))


func test_a_damaged_state_is_reported_and_changes_nothing():
	var level := _level()
	await _play(level)
	var door: NsInteractableActor = level.get_node("Door/Use")
	var state := door.save_state()
	door.get_host().open = false
	expect_error("the state is damaged", 3)
	expect_error("format version 9")
	check(not door.load_state(state.slice(0, -1)))
	check(not door.load_state(PackedByteArray()))
	check(not NsInteractableActor.load_level(level, state))
	check(not door.load_state(PackedByteArray([9]) + state.slice(1)))
	check(not door.get_host().open)


func test_a_wrong_synced_property_is_reported_once():
	var door := thing()
	door.get_host().physics_material_override = PhysicsMaterial.new()
	door.synced_properties = ["opne", "physics_material_override"]
	expect_error('cannot name "opne"')
	expect_error("it must hold plain data")
	check_eq(door.save_state(), door.save_state())


func _level() -> Node3D:
	var level: Node3D = add(Node3D.new())
	var door := thing(AHEAD, SIZE, level)
	door.get_host().name = "Door"
	door.get_host().set_script(script_from(DOOR))
	door.synced_properties = ["open"]
	action(door, "Knock", {uses = 3, cooldown = 2.0})
	action(door, "Kick")
	hold(door, 2.0, {keep_progress = 10.0})
	var shelf := Node3D.new()
	shelf.name = "Shelf"
	level.add_child(shelf)
	var coin := thing(Vector3(1, 1.5, 0), SIZE, shelf)
	coin.get_host().name = "Coin"
	coin.free_when_spent = true
	return level


## Each coin is a scene of its own. The engine names all but the first.
func _level_of_coins(count: int) -> Node3D:
	var level: Node3D = add(Node3D.new())
	for index in count:
		var coin := Node3D.new()
		coin.name = "Coin"
		coin.position.x = index
		level.add_child(coin)
		thing(AHEAD, SIZE, coin).get_host().name = "Body"
	return level


func _play(level: Node3D):
	var hands := user()
	var door: NsInteractableActor = level.get_node("Door/Use")
	hands.interact(level.get_node("Shelf/Coin"))
	hands.interact(door, &"knock")
	hands.interact(door, &"hold")
	await seconds(0.5)
	pawn_of(hands).free()
	door.get_host().open = true
	door.get_action(&"kick").enabled = false
	check(not door.get_host().was_restoring)


func _check_played(level: Node3D):
	var door: NsInteractableActor = level.get_node("Door/Use")
	check(door.get_host().open and door.get_host().was_restoring and not door.is_restoring())
	check_eq(door.get_action(&"knock").get_uses_left(), 2)
	check(not door.get_action(&"kick").enabled)
	check_near(door.get_action(&"hold").get_progress(), 0.25, 1e-5)
	await seconds(0.5)
	check_near(door.get_action(&"knock").get_cooldown_left(), 1.0, 1e-4)
	check(not level.has_node("Shelf/Coin"))
