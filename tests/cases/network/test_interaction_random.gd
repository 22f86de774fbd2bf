extends "interaction_rig.gd"
## Seeded random play by a host and two clients.

const ACTIONS := {
	"Sit": {keep_slot = true, max_users = 2},
	"Lift":
	{
		trigger = NsInteractionAction.TRIGGER_HOLD,
		duration = 0.4,
		max_users = 3,
		keep_progress = 1.0,
		visibility = NsInteractionAction.VISIBILITY_EVERYONE
	},
	"Pump":
	{
		trigger = NsInteractionAction.TRIGGER_MASH,
		mash_count = 2,
		cooldown = 0.5,
		visibility = NsInteractionAction.VISIBILITY_BUSY_FLAG
	},
	"Take": {uses = 5},
}

var _random := RandomNumberGenerator.new()


func test_after_random_play_all_peers_agree_and_each_run_has_ended_once():
	_random.seed = int(OS.get_environment("NS_SEED"))
	await serve()
	var users := range(3).map(hands_of)
	var actors := things()
	var all := ACTIONS.keys().map(func(title): return actions(actors, title, ACTIONS[title]))
	var effects := all.map(records.bind(&"performed"))
	var starts := users.map(records.bind(&"started"))
	var endings := users.map(records.bind(&"finished"))
	await settle()
	for step in 1200:
		_play(_pick(users), _pick(all))
		await ticks(_random.randi() % 4)
	for copies in users:
		answers(copies, &"cancel")
	await seconds(3.0)

	check(actors[0].get_parent().count > 30, "the play is too tame")
	_check_alike(values(hosts(actors), &"count"))
	for index in all.size():
		_check_alike(counts(effects[index]))
		_check_alike(values(all[index], &"enabled"))
		_check_alike(answers(all[index], &"get_uses_left"))
		_check_alike(answers(all[index], &"get_users").map(values.bind(&"name")))
	for index in users.size():
		_check_alike(values(users[index], &"state"))
		_check_alike(counts(answers(users[index], &"get_seats")))
		for peer in 3:
			var ended: Array = endings[index][peer]
			check(starts[index][peer].all(func(start): return ended.count(start) == 1))


func _play(copies: Array, action: Array):
	var peer: int = copies[0].controller_peer - 1
	var hands: NsInteractionComponent = copies[peer]
	match _random.randi() % 40:
		0:
			copies[0].controller_peer = id(_random.randi() % 3)
		1:
			_pick([hands, copies[0]]).state = hands.STATE_ASLEEP
		2, 3, 4:
			_pick([hands, copies[0]]).state = hands.STATE_SCANNING
		5:
			action[0].enabled = _random.randf() < 0.8
		6:
			action[0].reset()
		7:
			copies[0].interact(action[0].get_parent(), action[0].id)
		8:
			_pick([hands, copies[0]]).cancel()
		9:
			hands.get_parent().reparent(
				place(roots[peer], "Holder%d" % _random.randi(), Node3D.new)
			)
		10, 11, 12, 13:
			var asker: int = _pick([0, peer])
			if asker == 0 or copies[asker].is_controlled_here():
				action[asker].release(copies[asker])
		14, 15, 16, 17:
			hands.end_interact()
		var deed when deed < 25:
			hands.cycle_action(1)
		_:
			hands.begin_interact()


func _pick(list: Array):
	return list[_random.randi() % list.size()]


func _check_alike(list: Array):
	check_eq(list.count(list[0]), list.size(), str(list))
