extends Node3D
## The rules of the heist. They run on the server, or offline. The level needs no script: its doors,
## ladder, loot and seats are the addon's own parts.

const Progress := preload("progress.gd")
const Guard := preload("guard.gd")
const Hud := preload("hud.gd")
const Replay := preload("replay.gd")
const BURGLAR := preload("burglar.tscn")
const SHIRTS: Array[Color] = [Color.ORANGE_RED, Color.GOLD, Color.LIME_GREEN, Color.VIOLET]
## The van can leave with this much loot, in thousands of dollars.
const MIN_HAUL := 100
## The guard raises the alarm after seeing someone for this long, and forgets as fast. In seconds.
const ALARM_TIME := 1.3
## Collisions that change the van's speed by this much in all wreck it, in m/s.
const WRECKING_SPEED := 35.0

var _checkpoint: PackedByteArray
var _checkpoint_stage := -1

@onready var progress: Progress = $Progress
@onready var van: NsVehicle = $Level/Van
@onready var guard: Guard = $Level/Bank/Guard
@onready var _hud: Hud = $Hud
@onready var _replay: Replay = $Replay
@onready var _vault_wheel: NsInteractionAction = $Level/Bank/VaultWheel/Wheel/Use/Work


func _ready() -> void:
	var gate: NsInteractionAction = $Level/Bank/Gate/Use/Work
	gate.require(
		func() -> bool: return progress.stage > Progress.Stage.KEYCARD, "Needs the keycard"
	)
	var wheel: NsDriverSeat = van.get_node("DriverSeat")
	wheel.drive.require(_may_drive, "Load two bags first")
	set_physics_process(multiplayer.is_server())
	if not multiplayer.is_server():
		return
	var hiding_place: Node3D = $Level/Bank/Drawers.get_children().pick_random()
	var keycard: Node3D = $Level/Bank/Keycard
	keycard.global_position = hiding_place.to_global(Vector3(0.0, 0.7, 0.1))
	($Level/Bank/Office as Area3D).body_entered.connect(_on_office_entered)
	_vault_wheel.interacted.connect(_on_vault_wheel_turned)
	wheel.occupant_changed.connect(_reach.bind(Progress.Stage.GETAWAY))
	van.collided.connect(_on_van_collided)


func _physics_process(delta: float) -> void:
	var crew := get_crew()
	_vault_wheel.min_users = clampi(crew.size(), 1, 2)
	get_tree().set_group(&"police", &"driving", _is_chase_on())
	if progress.stage == Progress.Stage.ESCAPED:
		return
	if not has_node("Level/Bank/Keycard"):
		_reach(Progress.Stage.VAULT)
	var is_seen := crew.any(guard.can_see)
	progress.suspicion = move_toward(progress.suspicion, float(is_seen), delta / ALARM_TIME)
	progress.haul = _count_loot()
	if progress.suspicion == 1.0:
		_go_back("The guard saw you!")
	elif progress.damage >= 1.0:
		_go_back("Busted!")
	elif _is_chase_on() and ($Level/Hideout as Area3D).overlaps_body(van):
		_reach(Progress.Stage.ESCAPED)
		_replay.show_to_everyone()
	elif progress.stage > _checkpoint_stage and progress.suspicion == 0.0 and crew:
		_save_checkpoint()


## Adds the burglar of one peer.
func add_player(id: int) -> void:
	var burglar := _make_burglar()
	burglar.name = str(id)
	$Players.add_child(burglar)


## Adds burglars who share this machine: one at the keyboard, and the others on pads.
func add_local_players(count: int) -> void:
	for index in count:
		var burglar := _make_burglar()
		burglar.device = index - 1 if index > 0 else NsPlayer.DEVICE_KEYBOARD
		($SplitScreen as NsSplitScreen).add_player(burglar)
		_dress(burglar)


## In split screen, this is the burglar at the keyboard.
func get_player(id: int) -> NsPlayer:
	if $SplitScreen.get_child_count() > 0 and get_crew():
		return get_crew()[0]
	return $Players.get_node_or_null(str(id))


func get_crew() -> Array[Node]:
	return get_tree().get_nodes_in_group(NsPlayer.GROUP)


func _make_burglar() -> NsPlayer:
	var burglar: NsPlayer = BURGLAR.instantiate()
	burglar.position = ($Level/Start as Node3D).position + Vector3.LEFT * get_crew().size()
	return burglar


func _dress(burglar: Node) -> void:
	burglar.get_node("%Mannequin").set(&"color", SHIRTS[(get_crew().size() - 1) % SHIRTS.size()])


func _may_drive() -> bool:
	return progress.haul >= MIN_HAUL or progress.stage >= Progress.Stage.GETAWAY


func _is_chase_on() -> bool:
	return progress.stage == Progress.Stage.GETAWAY


func _count_loot() -> int:
	var haul := 0
	for body in (van.get_node("Bed") as Area3D).get_overlapping_bodies():
		if NsCarrier.get_carriers_of(body).is_empty():
			haul += body.get_meta(&"value", 0)
	return haul


func _reach(stage: int) -> void:
	progress.stage = maxi(progress.stage, stage)


func _save_checkpoint() -> void:
	_checkpoint = NsWorld.save(self)
	_checkpoint_stage = progress.stage
	if progress.stage > Progress.Stage.BREAK_IN:
		_hud.announce.rpc("Checkpoint")
	_restart_recording()


func _go_back(reason: String) -> void:
	NsWorld.load(self, _checkpoint)
	_hud.announce.rpc(reason)
	_restart_recording()


func _restart_recording() -> void:
	if progress.stage == Progress.Stage.GETAWAY:
		_replay.start_recording()


func _on_office_entered(body: Node3D) -> void:
	if body is NsPlayer:
		_reach(Progress.Stage.KEYCARD)


func _on_vault_wheel_turned(_user: Node) -> void:
	($Level/Bank/VaultDoor/NsMechanism as NsMechanism).open()
	_reach(Progress.Stage.LOOT)


func _on_van_collided(body: Node3D, _point: Vector3, impulse: Vector3) -> void:
	if _is_chase_on() and not (body and body.has_meta(&"value")):
		progress.damage += impulse.length() / van.mass / WRECKING_SPEED
