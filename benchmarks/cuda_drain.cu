// The floor for tracing CUDA: takes the same CUPTI records as kerjoule, and throws them away.
#include <cstdio>
#include <cstdlib>
#include <cupti.h>

static long records;

static void CUPTIAPI lend(uint8_t **buffer, size_t *size, size_t *record_limit)
{
    *size = 1 << 20;
    *buffer = static_cast<uint8_t *>(malloc(*size));
    *record_limit = 0;
}

static void CUPTIAPI take_back(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used)
{
    for (CUpti_Activity *record = nullptr;
         cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        records++;
    free(buffer);
}

extern "C" int InitializeInjection()
{
    cuptiActivityRegisterCallbacks(lend, take_back);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY2);
    atexit([] {
        cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        printf("drained %ld records\n", records);
    });
    return 1;
}
