// What lies under the dielectric's surface: paint, a subsurface medium and a translucent one, mixed.
import oneshade;
import oneshade_openpbr.inputs;

static const float MOST_ANISOTROPY = 0.99;  // At 1, the phase function has no density.
static const float LEAST_FREE_PATH = 1e-7;

// Where the light that crosses the dielectric's surface goes. The four shares sum to 1.
struct Bulk
{
    float refracted;
    float diffused;  // Into the solid, or out of the far side of a thin wall.
    float painted;
    float scattered;  // Back out at once, in `scattered_color`.
    float3 scattered_color;  // Times its share.
    Medium medium;

    __init(TransmissionInputs translucent, SubsurfaceInputs subsurface, bool thin_walled)
    {
        refracted = translucent.transmission_weight;
        let beneath = (1 - refracted) * subsurface.subsurface_weight;
        painted = 1 - refracted - beneath;
        if (thin_walled)
            diffused = beneath * 0.5 * (1 + subsurface.subsurface_scatter_anisotropy);
        else
            diffused = FOLLOWS_SCATTERING ? beneath : 0;
        scattered = beneath - diffused;
        scattered_color = scattered * subsurface.subsurface_color;

        medium = Medium();
        if (!thin_walled && refracted + diffused > 0)
        {
            let clear = translucent_medium(translucent);
            medium = mixed(clear, subsurface_medium(subsurface), diffused / (refracted + diffused));
            if (!FOLLOWS_SCATTERING && any(clear.scattering > 0))
                reflect_murk(clear, translucent.transmission_depth);
        }
    }

    // The light that is scattered within `depth` comes back in the colour of a deep body of the medium.
    [mutating]
    void reflect_murk(Medium murky, float depth)
    {
        let share = refracted * (1 - exp(-max3(murky.scattering) * (1 - murky.anisotropy) * depth));
        let albedo = murky.scattering / max(murky.scattering + murky.absorption, 1e-20);
        refracted -= share;
        scattered += share;
        scattered_color += share * deep_color_of(albedo, murky.anisotropy);
    }
};

Medium translucent_medium(TransmissionInputs given)
{
    var result = Medium();
    if (given.transmission_depth > 0)
    {
        result.scattering = given.transmission_scatter / given.transmission_depth;
        let rest = absorption_of(given.transmission_color, given.transmission_depth) - result.scattering;
        result.absorption = rest + max(max3(-rest), 0);
        result.anisotropy = clamp(given.transmission_scatter_anisotropy, -MOST_ANISOTROPY, MOST_ANISOTROPY);
    }
    return result;
}

Medium subsurface_medium(SubsurfaceInputs given)
{
    var result = Medium();
    let extinction = 1 / max(given.subsurface_radius * given.subsurface_radius_scale, LEAST_FREE_PATH);
    result.anisotropy = clamp(given.subsurface_scatter_anisotropy, -MOST_ANISOTROPY, MOST_ANISOTROPY);
    result.scattering = extinction * particle_albedo_of(given.subsurface_color, result.anisotropy);
    result.absorption = extinction - result.scattering;
    return result;
}
