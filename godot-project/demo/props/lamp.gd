extends StaticBody3D
## One key, two actions: a tap switches it, and a hold changes its colour.

const COLORS: Array[Color] = [Color(1, 0.85, 0.4), Color(0.4, 1, 0.6), Color(1, 0.4, 0.7)]
const UNLIT := Color(0.35, 0.36, 0.4)

var is_on := false:
	set(value):
		is_on = value
		_shine()
var color_index := 0:
	set(value):
		color_index = posmod(value, COLORS.size())
		_shine()


func _shine() -> void:
	var glass: StandardMaterial3D = ($Globe as MeshInstance3D).material_override
	glass.albedo_color = COLORS[color_index] if is_on else UNLIT
	var light: OmniLight3D = $Light
	light.visible = is_on
	light.light_color = COLORS[color_index]


func _on_use_interacted(_user: Node, action_id: StringName) -> void:
	if action_id == &"recolor":
		color_index += 1
	is_on = action_id == &"recolor" or not is_on
