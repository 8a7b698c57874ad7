#pragma once

// The time of a consult, an allocation and a free through the shared library, outside stress, as a multiple
// of the time of malloc and free alone.
double idle_api_ratio();
