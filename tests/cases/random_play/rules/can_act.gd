extends "rule.gd"
## Each player can still act: it walks where there is room, its presses are answered, the server
## agrees to what it saw, it controls the vehicle that it sits in, and it can get out.

const Bot := preload("../bot.gd")
## How long a player may have to wait for anything, on a bad link, in seconds.
const WAITING_TIME := 3.0
## A player that is slower than this is not walking, in m/s.
const WALKING_SPEED := 0.1
## A walker has room if it would fit this far ahead, in metres.
const STRIDE := 0.3
## A server's script can move something while a request is on its way, for this long in seconds.
const REQUEST_TIME := 1.5
## A player whose prediction was off by more than this may rightly be refused, in metres.
const MISPREDICTION := 0.05

## For each bot: where its player was on the last tick.
var _last_positions := {}
## For each bot: its runs that have not ended.
var _open_runs := {}
## For each bot: the last large correction on its peer, and the tick on which it came.
var _corrections := {}


func check():
	for bot in game.bots:
		if not bot.pawn():
			_fail_waiting(bot, "has no copy on its own peer")
			continue
		if bot not in _open_runs:
			_listen_to(bot)
		_note_correction(bot)
		_check_hands(bot)
		_check_view(bot)
		if bot.vehicle():
			_check_driver(bot)
		elif not bot.pawn().get_seat() and bot.pawn().movement_mode == KCC.MODE_WALKING:
			_check_walker(bot)
		_last_positions[bot] = bot.pawn().global_position


func _listen_to(bot: Bot):
	var hands := bot.pawn().interaction
	_open_runs[bot] = []
	hands.started.connect(_on_started.bind(bot))
	hands.finished.connect(_on_finished.bind(bot))
	hands.release_refused.connect(_on_release_refused.bind(bot).unbind(2))


func _note_correction(bot: Bot):
	var last := NsNetwork.of(bot.pawn()).get_last_correction()
	if last and last.distance > MISPREDICTION and _corrections.get(bot, [-1])[0] != last.tick:
		_corrections[bot] = [last.tick, game.tick]


func _was_mispredicted(bot: Bot) -> bool:
	return bot in _corrections and game.tick - _corrections[bot][1] < game.ticks_in(REQUEST_TIME)


func _on_started(run: NsInteractionRun, bot: Bot):
	_open_runs[bot].append(run)


func _on_finished(run: NsInteractionRun, bot: Bot):
	_open_runs[bot].erase(run)
	game.count("uses" if run.succeeded else 'uses that end in "%s"' % run.message)
	bot.player.note(game.tick, "%s: %s" % [run.action_id, "done" if run.succeeded else run.message])
	var is_misjudged := (
		run.status == NsInteractionRun.STATUS_REFUSED
		and run.reason in [NsInteractionRun.REASON_OUT_OF_RANGE, NsInteractionRun.REASON_BLOCKED]
	)
	if is_misjudged and is_instance_valid(run.target) and not _was_mispredicted(bot):
		var target: Thing = game.thing_of(run.target)
		if not (
			was_placed(bot.player, REQUEST_TIME) or target and was_placed(target, REQUEST_TIME)
		):
			fail(
				"refused",
				"what the prompt offered was refused: " + run.message,
				[bot.player, target]
			)


func _on_release_refused(bot: Bot):
	game.count("refused exits")
	bot.player.note(game.tick, "has no room to get out")
	bot.asked_out_on = 0


func _check_hands(bot: Bot):
	var hands := bot.pawn().interaction
	if _open_runs[bot].any(func(run): return run.elapsed > WAITING_TIME):
		fail("run", "%s has a run that does not end" % bot.player.title, [bot.player])
	if hands.state not in [hands.STATE_SCANNING, hands.STATE_ACTIVE]:
		_fail_waiting(bot, "cannot use anything")


## Players that share a peer also share its one camera.
func _check_view(bot: Bot):
	if game.bots.any(func(other): return other != bot and other.player.peer == bot.player.peer):
		return
	var camera := bot.pawn().get_viewport().get_camera_3d()
	var seat := NsSeat.of(bot.pawn())
	var holder: Node = seat if seat is NsVehicleSeat else bot.pawn()
	if not (camera and holder.is_ancestor_of(camera)):
		_fail_waiting(bot, "does not look through its own camera")


func _check_driver(bot: Bot):
	if not bot.vehicle().is_controlled_here():
		_fail_waiting(bot, "does not control the vehicle that it sits in")
	if was_placed(bot.player):
		bot.asked_out_on = 0
	if bot.asked_out_on and game.tick > bot.asked_out_on + game.ticks_in(WAITING_TIME):
		var what := "%s has asked to get out, and has had no answer" % bot.player.title
		fail("get out", what, [bot.player, game.thing_of(bot.vehicle())])


func _check_walker(bot: Bot):
	bot.asked_out_on = 0
	var pawn := bot.pawn()
	var moved: float = pawn.global_position.distance_to(_last_positions.get(bot, Vector3.INF))
	var is_stuck := bot.direction and moved * Engine.physics_ticks_per_second < WALKING_SPEED
	if is_stuck and pawn.can_fit_at(pawn.global_position + bot.direction * STRIDE):
		fail_after(
			1.0, "stuck", "%s has room to walk, and does not" % bot.player.title, [bot.player]
		)


func _fail_waiting(bot: Bot, what: String):
	fail_after(WAITING_TIME, what, "%s %s" % [bot.player.title, what], [bot.player])
