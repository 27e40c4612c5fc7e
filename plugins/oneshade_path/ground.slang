// The floor that shows only a shadow: which rays tell how much of its light a place on it loses.
import oneshade;
import oneshade.scene.lights;
import oneshade_path.lights;
import oneshade_path.shadows;

extern static const bool HAS_GROUND = false;
extern static const int SKY_DIRECTIONS = 1;
static const int SKY_RAYS = 4;  // They cost little beside a bounce, and grain shows on a plain backdrop.
static const int IMAGE_RAYS = HAS_ENVIRONMENT_IMAGE ? SKY_RAYS : 0;
static const int AMBIENT_RAYS = HAS_UNIFORM_ENVIRONMENT || AMBIENT_LIGHTS > 0 ? SKY_RAYS : 0;
static const int GROUND_RAYS = IMAGE_RAYS + AMBIENT_RAYS + LIGHT_GROUPS;
static const float LEAST_SLOPE = 1e-5;  // A ray that falls less than this is on the horizon.

// A shadow ray, the irradiance that it decides on, and the mean of that over all rays of its kind.
struct GroundRay
{
    Ray ray;
    float irradiance;
    float expected;
};

struct GroundPoint
{
    bool is_met;
    float3 place;
    float2 sky;  // As SceneLights.on_ground.
    float2 u;
    float2 choices;

    // Where a ray that has left the scene meets the ground. That may be before the near plane, where the ray starts.
    __init(Ray ray, Camera camera, float2 u, float2 choices)
    {
        let numbers = lights.ground[0];
        is_met = and(ray.direction.y < -LEAST_SLOPE, camera.is_above(numbers.x));
        let height = numbers.x - world.centre.y;
        place = ray.origin + ray.direction * ((height - ray.origin.y) / min(ray.direction.y, -LEAST_SLOPE));
        place.y = height;
        sky = lights.scene.on_ground(numbers.y);
        this.u = u;
        this.choices = choices;
    }

    // The share of its light that reaches it. That much of the background shows.
    float lit_share(inout int effort)
    {
        var sums = float2(0);
        for (int i = 0; i < select(is_met, GROUND_RAYS, 0); i++)
        {
            let toward = ray(i);
            sums += float2(toward.expected, toward.irradiance * luminance(1 - transmittance(toward.ray, Media(0), true, effort)));
        }
        return 1 - sums.y / max(sums.x, 1e-30);
    }

    // One of GROUND_RAYS.
    GroundRay ray(int index)
    {
        let stratum = (index % SKY_RAYS + u.x) / SKY_RAYS;
        if (index < IMAGE_RAYS)
        {
            let direction = turned(lights.ground[1 + min(int(stratum * SKY_DIRECTIONS), SKY_DIRECTIONS - 1)].xyz, lights.scene.numbers.turn);
            return { Ray(place, direction, 0, FAR_AWAY), sky.x / SKY_RAYS, sky.x / SKY_RAYS };
        }
        if (index < IMAGE_RAYS + AMBIENT_RAYS || LIGHT_GROUPS == 0)
        {
            let direction = unit(sample_cosine(float2(stratum, u.y)).xzy);
            return { Ray(place, direction, 0, FAR_AWAY), PI * luminance(lights.scene.ambient(direction, 0)) / SKY_RAYS, sky.y / SKY_RAYS };
        }
        int picked;
        let light = pick_direct(index - IMAGE_RAYS - AMBIENT_RAYS, world.centre + place, choices, u, picked);
        let part = light.sampled(u);
        var cosine = light.direction.y;
        if (light.has_face())
            cosine = light.face.cosine_on(Frame.around(float3(0, 1, 0), float3(1, 0, 0)));
        let toward = Ray(place, part.direction, 0, part.distance * SHORT_OF_LIGHT);
        return { toward, luminance(part.irradiance) * max(part.direction.y, 0), luminance(light.irradiance) * max(cosine, 0) };
    }
};
