extends CanvasLayer
## Shows what to do next, where that is, and how near the crew is to being caught.

const Progress := preload("progress.gd")
## What to do in each stage. The children of `goals` say where.
const OBJECTIVES: Array[String] = [
	"Climb the ladder, and crawl in through the vent on the roof",
	"Search the drawers for the keycard",
	"Sneak past the guard, and open the vault. A crew turns the wheel together.",
	"Open the shutter, and carry the loot to the van. E drops, F throws. Drive off when you dare.",
	"Get the van to the hideout. Mind the loot!",
	"You got away with %s in %d:%02d",
]

@export var progress: Progress
@export var goals: Node3D
@export var marker: Node3D

var _fade: Tween


func _process(_delta: float) -> void:
	var has_escaped := progress.stage == Progress.Stage.ESCAPED
	var text := OBJECTIVES[progress.stage]
	var haul := "$%d,000" % progress.haul if progress.haul > 0 else "an empty van"
	var result := [haul, progress.seconds / 60.0, fmod(progress.seconds, 60.0)]
	(%Objective as Label).text = text % result if has_escaped else text
	(%Haul as Label).text = "In the van: " + haul
	(%Haul as Label).visible = progress.haul > 0 and not has_escaped
	var danger := maxf(progress.suspicion, progress.damage)
	(%Danger as ProgressBar).value = danger
	(%Danger as ProgressBar).visible = danger > 0.0 and not has_escaped
	marker.visible = not has_escaped
	if not has_escaped:
		marker.global_position = (goals.get_child(progress.stage) as Node3D).global_position


@rpc("call_local", "reliable")
func announce(text: String) -> void:
	(%Banner as Label).text = text
	if _fade:
		_fade.kill()
	_fade = create_tween()
	_fade.tween_property(%Banner, "modulate:a", 0.0, 2.5).from(1.0).set_trans(Tween.TRANS_CUBIC)
