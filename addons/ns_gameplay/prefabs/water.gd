@tool
extends Area3D
## A box of water to swim in. Its origin is the middle of the surface.

## The width, the depth and the length of the water.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var size := Vector3(10.0, 3.0, 10.0):
	set(value):
		size = value.abs()
		if is_node_ready():
			_resize()


func _ready() -> void:
	_resize()


func _resize() -> void:
	var collider: CollisionShape3D = $Shape
	(collider.shape as BoxShape3D).size = size
	collider.position.y = -size.y / 2.0
	(($Surface as MeshInstance3D).mesh as PlaneMesh).size = Vector2(size.x, size.z)
