extends CPUParticles3D
## The dust or the smoke behind one wheel.

const SMOKE := Color(0.85, 0.85, 0.85, 0.35)
## A tyre smokes from this `skid` on, if the ground has at least this much grip.
const MIN_SMOKING_SKID := 0.6
const MIN_SMOKING_GRIP := 0.5
## Loose ground raises dust from this speed on, in m/s.
const MIN_DUST_SPEED := 3.0


func _init() -> void:
	emitting = false
	amount = 24
	lifetime = 0.9
	direction = Vector3.UP
	spread = 50.0
	gravity = Vector3.ZERO
	initial_velocity_min = 0.6
	initial_velocity_max = 1.6
	cast_shadow = SHADOW_CASTING_SETTING_OFF
	scale_amount_curve = Curve.new()
	scale_amount_curve.add_point(Vector2(0.0, 0.3))
	scale_amount_curve.add_point(Vector2(1.0, 1.0))
	color_ramp = _fading_white()
	var puff := GradientTexture2D.new()
	puff.gradient = _fading_white()
	puff.fill = GradientTexture2D.FILL_RADIAL
	puff.fill_from = Vector2(0.5, 0.5)
	puff.fill_to = Vector2(1.0, 0.5)
	var paint := StandardMaterial3D.new()
	paint.albedo_texture = puff
	paint.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	paint.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	paint.vertex_color_use_as_albedo = true
	paint.vertex_color_is_srgb = true
	paint.billboard_mode = BaseMaterial3D.BILLBOARD_PARTICLES
	paint.billboard_keep_scale = true
	var quad := QuadMesh.new()
	quad.size = Vector2.ONE * 2.0
	quad.material = paint
	mesh = quad


## The colour of what a wheel throws up on `surface`. It has an alpha of 0 if that is nothing.
static func color_behind(wheel: NsVehicleSuspension, surface: NsSurface) -> Color:
	if surface and surface.dust_color.a > 0.0:
		var is_fast := absf(wheel.spin * wheel.wheel_radius) > MIN_DUST_SPEED
		return surface.dust_color if is_fast or wheel.skid > MIN_SMOKING_SKID else Color.TRANSPARENT
	var smokes := wheel.skid > MIN_SMOKING_SKID and wheel.surface_friction > MIN_SMOKING_GRIP
	return SMOKE if smokes else Color.TRANSPARENT


func _fading_white() -> Gradient:
	var gradient := Gradient.new()
	gradient.colors = [Color.WHITE, Color.TRANSPARENT]
	return gradient
