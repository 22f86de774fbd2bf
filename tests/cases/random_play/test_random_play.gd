extends NetworkTest
## The ready-made players and vehicles do random ordinary things in a small town, and break no rule.
##
## `NS_SEED` chooses the play, and `NS_PLAY_SECONDS` its length in simulated seconds.

const Game := preload("game.gd")
## A play stops early after this many faults.
const MAX_FAULTS := 20
## At the end nobody does anything for this many seconds, so that the peers come to rest.
const QUIET_TIME := 5.0


func test_offline():
	await _play([self], [0, 0, 0, 0], 20.0)


func test_with_a_host_and_two_clients():
	await serve(2)
	await _play(roots, [0, 1, 2], 15.0)


func _play(peer_roots: Array, player_peers: Array, default_seconds: float):
	var asked_seconds := float(OS.get_environment("NS_PLAY_SECONDS"))
	var game: Game = add(Game.new())
	time_limit = INF
	game.start(peer_roots, player_peers, int(OS.get_environment("NS_SEED")))
	var last_tick := game.ticks_in(asked_seconds if asked_seconds else default_seconds)
	while game.tick < last_tick and game.faults.size() < MAX_FAULTS:
		await ticks(1)
	game.is_playing = false
	for bot in game.bots:
		bot.let_go()
	await seconds(QUIET_TIME)
	print("%d ticks: %s" % [game.tick, game.counts])
	for fault in game.faults:
		for line in fault.text.split("\n"):
			test_runner.fault(line)
	for event in ["jumps", "uses", "sits down"]:
		check(event in game.counts, "the play is too dull: nobody %s" % event)
