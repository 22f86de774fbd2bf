class_name Swimming
extends KCCProcessor
## Swims along the look, and floats at the surface. Put its provider at the height of the surface,
## under an area that fills the water.

## Over this depth, in metres, the buoyancy grows to its full strength.
const SURFACE_DEPTH := 0.3

@export_custom(PROPERTY_HINT_NONE, "suffix:m/s") var speed := 3.0
## How deep the feet are when the character floats.
@export_custom(PROPERTY_HINT_NONE, "suffix:m") var draught := 1.3
@export_custom(PROPERTY_HINT_NONE, "suffix:/s") var drag := 4.0
@export_custom(PROPERTY_HINT_NONE, "suffix:m/s²") var buoyancy := 3.0


func _prepare_data(kcc: KCC, data: KCCData) -> void:
	var up := data.up_direction
	var depth := (kcc.get_current_provider().global_position - data.target_position).dot(up)
	if depth < draught - SURFACE_DEPTH:
		return  # Wading.
	var lift := clampf((depth - draught) / SURFACE_DEPTH, -1.0, 1.0)
	var ahead := data.input_direction.dot(data.look_direction.slide(up).normalized())
	var rise := minf(data.look_direction.dot(up) * ahead, maxf(lift, 0.0))
	data.kinematic_velocity = (data.input_direction + up * rise).limit_length() * speed
	data.dynamic_velocity += (up * buoyancy * lift - data.gravity) * data.delta
	data.dynamic_velocity *= exp(-drag * data.delta)
