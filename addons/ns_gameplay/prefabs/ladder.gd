@tool
extends Area3D
## A ladder of any height. Put it on the ground at the foot of a wall, with its -Z towards the wall.

## The distance between two rungs, in metres.
const RUNG_SPACING := 0.3
## How far the rails and the area reach above the top, in metres.
const OVERHANG := 0.6

## From the ground up to the floor that the ladder leads to.
@export_range(0.5, 50.0, 0.05, "or_greater", "suffix:m") var height := 3.0:
	set(value):
		height = maxf(value, RUNG_SPACING)
		if is_node_ready():
			_resize()


func _ready() -> void:
	_resize()


func _resize() -> void:
	for processor: Resource in ($Provider as KCCProcessorProvider).processors:
		if processor is KCCLadderProcessor:
			(processor as KCCLadderProcessor).height = height
	var length := height + OVERHANG
	var collider: CollisionShape3D = $Shape
	(collider.shape as BoxShape3D).size.y = length
	collider.position.y = length / 2.0
	for rail: Node3D in [$LeftRail, $RightRail]:
		rail.position.y = length / 2.0
		rail.scale.y = length
	var rungs := ($Rungs as MultiMeshInstance3D).multimesh
	rungs.instance_count = floori(height / RUNG_SPACING)
	for index in rungs.instance_count:
		var place := Vector3.UP * (height - index * RUNG_SPACING)
		rungs.set_instance_transform(index, Transform3D(Basis.IDENTITY, place))
