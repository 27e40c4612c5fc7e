// A varnish that reflects, tints and darkens what lies under it.
import oneshade;
import oneshade_openpbr.inputs;
import oneshade_openpbr.slab;

struct Coat
{
    Slab slab;
    Surface surface;
    Frame frame;
    float3 v;
    float weight;
    float3 color;
    float3 darkening;
    Lobes reflected;

    // `base_albedo` and `base_roughness` are rough measures of all that is under it.
    [mutating]
    void prepare(CoatInputs given, Frame frame, float3 to_eye, float3 base_albedo, float base_roughness)
    {
        this.frame = frame;
        v = frame.to_local(to_eye);
        v.z = max(abs(v.z), MIN_VIEW_COSINE);
        weight = given.coat_weight;
        color = given.coat_color;

        surface = Surface();
        surface.base_color = 0;
        surface.ior = at_least_one(given.coat_ior);
        set_roughness(surface, given.coat_roughness, given.coat_roughness_anisotropy);
        prepare_slab(slab, surface, v, false);
        reflected = slab.lobes(surface, v);

        // The share of the light that leaves the base, and that the coat sends back to it.
        let if_smooth = mean_reflectance(surface.ior);
        let if_rough = 1 - (1 - if_smooth) / square(surface.ior);
        let returned = lerp(if_smooth, if_rough, base_roughness);
        let darkened = (1 - returned) / max(1 - base_albedo * returned, 1e-6);
        darkening = lerp(1, darkened, weight * given.coat_darkening);
    }

    float albedo() { return weight * reflected.specular.x; }

    float3 eval(float3 l) { return faces(l) ? weight * slab.eval(surface, v, frame.to_local(l)) : float3(0); }

    float3 sample(float3 u)
    {
        let l = slab.sample(surface, v, u);
        return l.z > 0 ? frame.to_world(l) : -frame.normal;  // Absorbed, even if the base faces that way.
    }

    float pdf(float3 l) { return faces(l) ? slab.pdf(surface, v, frame.to_local(l)) : 0; }

    bool faces(float3 l) { return dot(l, frame.normal) > 0; }

    // What is left of light that meets it at this cosine and crosses it so many times. Head-on, two crossings leave `color`.
    float3 tint(float cosine, float crossings)
    {
        let path = crossings / max(refracted_cosine(surface.ior, cosine), 1e-4);
        return lerp(1, pow(max(color, 1e-30), 0.5 * path), weight);
    }
};
