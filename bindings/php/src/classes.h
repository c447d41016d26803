/* The classes of ration.stub.php. They are set when the module starts, and never change. */
#ifndef PHP_RATION_CLASSES_H
#define PHP_RATION_CLASSES_H

#include <php.h>

struct classes {
    zend_class_entry *exception;
    zend_class_entry *refused;
    zend_class_entry *rate_limit_result;
    zend_class_entry *limiter_result;
    zend_class_entry *limiter;
    zend_class_entry *limits;
    zend_class_entry *hold;
    zend_class_entry *request_match;
};

extern struct classes classes;

#endif
