// The colours of a clear film that is about as thick as a wavelength.
import oneshade;

// Linear sRGB's response to a spectrum, as four Gaussian bands (after Belcour and Barla 2017). They are fitted
// to the CIE 1931 observer, and tell the fringes of a path difference under 1200 nm to within 0.006.
static const float4 BAND_WAVELENGTHS = { 603.6, 554.9, 538.4, 450.9 };
static const float4 BAND_COHERENCE = { 2761.9, 2009.0, 1396.5, 2092.9 };  // Lengths, also in nanometres.
static const float3x4 RGB_FROM_BANDS = float3x4(
    1.6239, 0.1534, -0.9037, 0.1264,
    -0.3907, 0.9475, 0.5878, -0.1446,
    -0.0031, -0.2246, 0.1045, 1.1232);
static const int FILM_ORDERS = 4;  // Waves that differ by more round trips than this are taken as incoherent.

// For 1 to FILM_ORDERS times a path difference, each channel's mean of the cosine of the phase.
struct Fringes
{
    float3 orders[FILM_ORDERS];

    __init(float path_difference)
    {
        let swing = sin(PI * path_difference / BAND_WAVELENGTHS);  // A driver's cosine is too coarse near 1.
        let first = 1 - 2 * swing * swing;
        let spread = path_difference / BAND_COHERENCE;
        let first_fade = exp(-spread * spread);
        float4 cosine = first, previous = 1, fade = 1, fade_step = first_fade;
        [ForceUnroll]
        for (int i = 0; i < FILM_ORDERS; i++)
        {
            fade *= fade_step;
            fade_step *= first_fade * first_fade;
            orders[i] = mul(RGB_FROM_BANDS, cosine * fade);
            let next = 2 * first * cosine - previous;
            previous = cosine;
            cosine = next;
        }
    }

    // Airy's sum as a Fourier series, for one polarisation, from the amplitudes that the film's faces reflect.
    float3 reflectance(float3 top, float3 bottom)
    {
        let round_trip = -top * bottom;
        let mean_through = (1 - top * top) * (1 - bottom * bottom) / max(1 - round_trip * round_trip, 1e-9);
        var series = float3(0);
        [ForceUnroll]
        for (int i = FILM_ORDERS - 1; i >= 0; i--)
            series = round_trip * (orders[i] + series);
        return 1 - mean_through * (1 + 2 * series);
    }
};

float3 reflected_amplitude(float3 near, float3 far) { return (near - far) / (near + far); }

// The reflectance at the cosine c of a film in air, `thickness` nanometres thick. What lies under it is
// the dielectric that reflects f0 head-on.
float3 F_ThinFilm(float3 f0, float film_ior, float thickness, float c)
{
    let base_ior = ior_of(f0);
    let in_film = sqrt(max(1 - (1 - c * c) / (film_ior * film_ior), 1e-12));
    let in_base = sqrt(max(1 - (1 - c * c) / (base_ior * base_ior), 1e-12));
    let fringes = Fringes(2 * film_ior * thickness * in_film);
    let across = fringes.reflectance(
        reflected_amplitude(c, film_ior * in_film), reflected_amplitude(film_ior * in_film, base_ior * in_base));
    let along = fringes.reflectance(
        reflected_amplitude(film_ior * c, in_film), reflected_amplitude(base_ior * in_film, film_ior * in_base));
    return saturate(0.5 * (across + along));
}

bool has_film(Surface s) { return s.iridescence > 0; }

// A facet's reflectance under the surface's own film, as in KHR_materials_iridescence.
float3 under_film(Surface s, float3 bare, float3 f0, float c)
{
    if (!has_film(s))
        return bare;
    return lerp(bare, F_ThinFilm(f0, s.iridescence_ior, s.iridescence_thickness, c), s.iridescence);
}
