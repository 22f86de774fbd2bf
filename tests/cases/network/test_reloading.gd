extends "interaction_rig.gd"
## The server and a client reload a level, in any order, after its keycard has been taken.

var _user: NsInteractionComponent
var _levels := []


func _load(index: int):
	if _levels[index]:
		_levels[index].free()
	var level := place(roots[index], "Level", Node3D.new)
	var card := thing_in(level)
	card.get_host().name = "Card"
	card.free_when_spent = true
	level.add_child(Level.box(Vector3.ONE, Vector3.DOWN * 9))
	_levels[index] = level


func _start():
	await serve(1)
	_user = hands_in(roots[0], 0)
	_levels = [null, null]
	_load(0)
	_load(1)
	await exchange()


func _take():
	check(_user.interact(_levels[0].get_node("Card")).succeeded)


func _cards() -> Array:
	return _levels.map(func(level): return level.has_node("Card"))


func test_the_card_is_back_on_both_whoever_reloads_first():
	await _start()
	for order in [[0, 1], [1, 0], [1, 1, 0], [1, 0, 0], [0, 1, 0]]:
		for gap in [0, 6, 30]:
			_take()
			await exchange()
			check_eq(_cards(), [false, false], "taken before %s" % [order])
			for index in order:
				_load(index)
				await ticks(gap)
			await exchange()
			check_eq(_cards(), [true, true], "%s, %d ticks apart" % [order, gap])


func test_a_card_that_is_taken_between_the_two_reloads_comes_back():
	await _start()
	_load(1)
	await exchange()
	_take()
	await exchange()
	check_eq(_cards(), [false, false])
	_load(0)
	await exchange()
	check_eq(_cards(), [true, true])
	_levels[0].get_node("Card").count = 7
	await settle()
	check_eq(_levels[1].get_node("Card").count, 7, "it follows the server again")


func test_a_client_that_joins_just_before_the_reload_gets_the_card():
	await _start()
	_take()
	join()
	_levels.append(null)
	_load(2)
	await settle()
	check_eq(_cards(), [false, false, false])
	_load(0)
	_load(1)
	await settle()
	check_eq(_cards(), [true, true, true])


func test_the_card_stays_gone_if_the_server_loads_a_game_without_it():
	await _start()
	_take()
	var saved := NsInteractableActor.save_level(_levels[0])
	await exchange()
	_load(1)
	var card: Node = _levels[1].get_node("Card")
	await exchange()
	var returns := record(card.tree_entered)
	_load(0)
	NsInteractableActor.load_level(_levels[0], saved)
	await settle()
	check_eq([_cards(), returns], [[false, false], []])
	_levels[1].free()
	await ticks(2)
	check(not is_instance_valid(card), "it is freed with its level")
