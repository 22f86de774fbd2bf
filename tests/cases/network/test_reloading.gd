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


## From another game: the state of a card with a count of 5, of its level, and of that without it.
func _foreign_states() -> Array:
	var level := place(self, "Elsewhere", Node3D.new)
	var card := thing_in(level)
	card.get_host().name = "Card"
	card.get_host().count = 5
	var states := [card.save_state(), NsInteractableActor.save_level(level)]
	card.get_host().free()
	states.append(NsInteractableActor.save_level(level))
	level.free()
	return states


func test_a_client_cannot_load_what_follows_the_server():
	await _start()
	var states := _foreign_states()
	expect_error("load_state() has no effect on a client")
	expect_error("load_level() has no effect on a client")
	for attempt in 2:
		check(not _levels[1].get_node("Card/Use").load_state(states[0]))
		check(not NsInteractableActor.load_level(_levels[1], states[1]))
		check(not NsInteractableActor.load_level(_levels[1], states[2]))
	await exchange()
	check_eq(_levels[1].get_node("Card").count, 0)


func test_a_load_into_a_clients_new_level_gives_way_to_the_server():
	await _start()
	for state in _foreign_states().slice(1):
		_load(1)
		NsInteractableActor.load_level(_levels[1], state)
		await exchange()
		check_eq(_levels[1].get_node("Card").count, 0)


func test_a_client_loads_a_level_that_only_it_has():
	await _start()
	var states := _foreign_states()
	for wait in [0.0, 1.0]:
		_load(1)
		_levels[1].name = "Private"
		if wait:
			await seconds(wait)
		check(_levels[1].get_node("Card/Use").load_state(states[0]))
		check_eq(_levels[1].get_node("Card").count, 5)
		check(NsInteractableActor.load_level(_levels[1], states[2]))
		await exchange()
		check_eq(_cards(), [true, false], "after %s s" % wait)
